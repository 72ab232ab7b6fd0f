// A shop of its own, for suites that sell while they measure.
const { Webhook } = require('standardwebhooks');

const ID = 'SALES';

/** Its operations go to `gateway` unless given another node of the same ledger. */
async function openShop(gateway) {
  const { secret } = await gateway.admin('/channels', {
    channelId: ID,
    name: 'Wallet',
    notifyUrl: `http://127.0.0.1:${gateway.ports.http}/healthz`,
  });
  await gateway.admin('/merchants', { merchantId: ID, name: 'Shop', channels: [ID] });
  const { key } = await gateway.admin(`/merchants/${ID}/terminals`, { posId: ID });
  const signer = new Webhook(secret);
  const payments = `/v1/pos/${ID}/payments`;
  let orders = 0;

  return {
    async create() {
      const body = { orderNo: `ORDER-${++orders}`, amount: 1000 };
      return JSON.parse(await gateway.pos(payments, { key, body }));
    },

    poll: ({ transactionNo }, node = gateway) => node.pos(`${payments}/${transactionNo}`, { key }),

    approve({ transactionNo, amount }, node = gateway) {
      const body = { type: 'approved', transactionNo, approvalNo: '1', amount };
      const seconds = Math.floor(Date.now() / 1000);
      const signature = signer.sign(transactionNo, new Date(seconds * 1000), JSON.stringify(body));
      const headers = {
        'webhook-id': transactionNo,
        'webhook-timestamp': seconds,
        'webhook-signature': signature,
      };
      return node.pos(`/v1/channels/${ID}/events`, { body, headers });
    },
  };
}

module.exports = { openShop };
