// Merchants, terminals and live payments, made through the gateway's APIs.
const assert = require('node:assert/strict');
const { Webhook } = require('standardwebhooks');

const CHANNEL_ID = 'bench';
const CALLS_IN_FLIGHT = 16;
const APPROVE_ONE_IN = 3;

async function makeMany(count, make) {
  const made = new Array(count);
  let next = 0;
  async function work() {
    for (let index = next++; index < count; index = next++) made[index] = await make(index);
  }
  await Promise.all(Array.from({ length: CALLS_IN_FLIGHT }, work));
  return made;
}

/** Resolves with a function that reports an event as that channel. */
async function createChannel(gateway) {
  const { secret } = await gateway.admin('/channels', {
    channelId: CHANNEL_ID,
    name: 'Benchmark wallet',
    // Nothing is reversed or refunded, so no order is ever sent there.
    notifyUrl: `http://127.0.0.1:${gateway.ports.http}/healthz`,
  });
  const webhook = new Webhook(secret);
  return (event) => {
    const id = `${event.type}-${event.transactionNo}`;
    const now = new Date();
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': Math.floor(now / 1000),
      'webhook-signature': webhook.sign(id, now, JSON.stringify(event)),
    };
    return gateway.pos(`/v1/channels/${CHANNEL_ID}/events`, { body: event, headers });
  };
}

async function createTerminal(gateway, index) {
  const number = String(index).padStart(6, '0');
  const merchantId = `SHOP-${number}`;
  const posId = `POS-${number}`;
  await gateway.admin('/merchants', { merchantId, name: `Shop ${number}`, channels: [CHANNEL_ID] });
  const { key } = await gateway.admin(`/merchants/${merchantId}/terminals`, { posId });
  return { posId, key, payments: [] };
}

/** Resolves with the payment as JSON, once that is known to say what was asked for. */
async function createPayment(gateway, report, { posId, key }, index) {
  const payments = `/v1/pos/${posId}/payments`;
  const order = { orderNo: `ORDER-${index}`, amount: 1000 + 100 * (index % 500) };
  const { transactionNo } = JSON.parse(await gateway.pos(payments, { key, body: order }));

  let state = { status: 'PENDING', stage: 'ISSUED', responseCode: '1000', approvalNo: null };
  if (index % APPROVE_ONE_IN === APPROVE_ONE_IN - 1) {
    const approvalNo = String(30_000_000 + index);
    await report({ type: 'approved', transactionNo, approvalNo, amount: order.amount });
    state = { status: 'APPROVED', stage: 'APPROVED', responseCode: '0000', approvalNo };
  }

  const json = await gateway.pos(`${payments}/${transactionNo}`, { key });
  const payment = JSON.parse(json);
  assert.deepEqual(payment, { ...payment, transactionNo, posId, ...order, ...state });
  return json;
}

/** Terminals as `{posId, key, payments}`, each of its own merchant; `payments` holds JSON texts. */
async function populate(gateway, { terminalCount, paymentCount }) {
  const report = await createChannel(gateway);
  const terminals = await makeMany(terminalCount, (index) => createTerminal(gateway, index));
  await makeMany(paymentCount, async (index) => {
    const terminal = terminals[index % terminalCount];
    terminal.payments.push(await createPayment(gateway, report, terminal, index));
  });
  return terminals;
}

module.exports = { populate };
