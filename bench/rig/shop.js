// A wallet and tills that cost the load's core little, since it also runs PostgreSQL.
const assert = require('node:assert/strict');
const { createHmac } = require('node:crypto');
const { once } = require('node:events');
const net = require('node:net');
const protocols = require('./protocols');

const CHANNEL_ID = 'wallet';
const AMOUNT = 12000;

/** One connection, with one request at a time. */
async function openLine(gateway, protocol = 'http') {
  const socket = net.connect({ host: '127.0.0.1', port: gateway.ports[protocol], noDelay: true });
  await once(socket.setEncoding('latin1'), 'connect');
  let asker;
  let answer = '';
  socket.on('error', (error) => asker?.reject(error));
  socket.on('end', () => asker?.reject(new Error('the gateway closed a connection')));
  socket.on('data', (text) => {
    answer += text;
    if (protocols[protocol].isPartial(answer)) return;
    asker.resolve(answer);
    answer = '';
  });
  return {
    close: () => socket.destroy(),
    ask: (request) =>
      new Promise((resolve, reject) => {
        asker = { resolve, reject };
        socket.write(request, (error) => error && reject(error));
      }),
  };
}

/** Resolves with the JSON of a success, and throws anything else. */
async function askHttp(line, method, target, headers, body = '') {
  const head = `${method} ${target} HTTP/1.1\r\nHost: 127.0.0.1\r\n${headers}`;
  const answer = await line.ask(`${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  if (!answer.startsWith('HTTP/1.1 20')) throw new Error(`${method} ${target} got ${answer}`);
  return JSON.parse(answer.slice(answer.indexOf('\r\n\r\n')));
}

const askAs = (line, { posId, key }, method, target, body) =>
  askHttp(line, method, `/v1/pos/${posId}${target}`, `Authorization: Bearer ${key}`, body);

/** For a shop that reverses and refunds nothing, so that no order is ever sent. */
const nowhere = (gateway) => `http://127.0.0.1:${gateway.ports.http}/healthz`;

/** One merchant, its channel and its terminals. Every line may lead to any node. */
async function openShop(gateway, terminalCount, notifyUrl = nowhere(gateway)) {
  const channel = { channelId: CHANNEL_ID, name: 'Wallet', notifyUrl };
  const { secret } = await gateway.admin('/channels', channel);
  const signingKey = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const merchantId = 'shop';
  await gateway.admin('/merchants', { merchantId, name: 'Shop', channels: [CHANNEL_ID] });
  const terminals = [];
  for (let index = 0; index < terminalCount; index++) {
    terminals.push(await gateway.admin('/merchants/shop/terminals', { posId: `POS-${index}` }));
  }

  async function report(line, event) {
    const id = `${event.type}-${event.transactionNo}`;
    const body = JSON.stringify(event);
    const timestamp = Math.floor(Date.now() / 1000);
    const hmac = createHmac('sha256', signingKey).update(`${id}.${timestamp}.${body}`);
    const headers =
      `webhook-id: ${id}\r\nwebhook-timestamp: ${timestamp}\r\n` +
      `webhook-signature: v1,${hmac.digest('base64')}`;
    const target = `/v1/channels/${CHANNEL_ID}/events`;
    const { outcome } = await askHttp(line, 'POST', target, headers, body);
    if (outcome !== 'applied') throw new Error(`an event's outcome was ${outcome}`);
  }

  let orderCount = 0;
  return {
    merchantId,
    terminals,

    create(line, terminal) {
      const order = JSON.stringify({ orderNo: `A-${++orderCount}`, amount: AMOUNT });
      return askAs(line, terminal, 'POST', '/payments', order);
    },

    scan: (line, { transactionNo }) => report(line, { type: 'scanned', transactionNo }),

    approve: (line, { transactionNo }) =>
      report(line, { type: 'approved', transactionNo, approvalNo: '30018842', amount: AMOUNT }),
  };
}

/** Every terminal makes whole payments, one after another. Resolves with how many a second. */
async function sell(gateway, shop, seconds) {
  const lines = await Promise.all(shop.terminals.map(() => openLine(gateway)));
  const startedAtMs = performance.now();
  let sold = 0;
  async function serve(line, terminal) {
    while (performance.now() - startedAtMs < 1000 * seconds) {
      const payment = await shop.create(line, terminal);
      await shop.approve(line, payment);
      const final = await askAs(line, terminal, 'POST', `/payments/${payment.transactionNo}/final`);
      assert.equal(final.stage, 'CONFIRMED');
      sold += 1;
    }
    line.close();
  }
  await Promise.all(lines.map((line, index) => serve(line, shop.terminals[index])));
  return (1000 * sold) / (performance.now() - startedAtMs);
}

module.exports = { AMOUNT, CHANNEL_ID, askAs, openLine, openShop, sell };
