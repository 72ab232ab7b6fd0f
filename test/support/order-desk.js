const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const { text } = require('node:stream/consumers');
const { onCleanUp } = require('./cleanup');
const { waitFor } = require('./wait-for');

const secureServer = ({ certFile, keyFile }) =>
  https.createServer({ cert: fs.readFileSync(certFile), key: fs.readFileSync(keyFile) });

/**
 * A channel's `notifyUrl`. `answer(response, count)` may refuse an order or leave it hanging;
 * `count` is how many requests have arrived, this one included. With a certificate it speaks TLS.
 */
async function startOrderDesk(answer = (response) => response.end(), certificate) {
  const received = [];
  const server = certificate ? secureServer(certificate) : http.createServer();
  server.on('request', async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const { headers, url: path } = request;
    received.push({ id: headers['webhook-id'], order: JSON.parse(body), body, headers, path });
    answer(response, received.length);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanUp(() => server.close().closeAllConnections());

  const about = ({ transactionNo }) =>
    received.filter(({ order }) => order.transactionNo === transactionNo);
  return {
    notifyUrl: `${certificate ? 'https' : 'http'}://127.0.0.1:${server.address().port}/orders`,
    received,
    about,
    /** Resolves to the requests about a payment, once there are at least `count`. */
    awaitOrders: (payment, count = 1) =>
      waitFor(() => about(payment).length >= count && about(payment)),
  };
}

module.exports = { startOrderDesk };
