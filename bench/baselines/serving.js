// What the baselines share. None of them checks a key, limits a rate or keeps metrics.
const { once } = require('node:events');
const net = require('node:net');
const { readDirectly } = require('../../dist/tcp/sockets');
const { HEADER_WIDTH, LENGTH_WIDTH, frame } = require('../rig/frames');

const POLL_ROUTE = '/v1/pos/:posId/payments/:transactionNo';
const POS_ID_AT = 8;
const NOT_FOUND_FIELDS = '4042'.padEnd(122);

const headersFor = (json) => ({
  'Content-Type': 'application/json',
  'Content-Length': json.length,
  'Cache-Control': 'no-store',
});

/** As in the gateway: no keep-alive timer for each request. */
const HTTP_OPTIONS = { keepAliveTimeout: 0 };

const written = [];

/** As in the gateway: one plain write for each answer, and the clean-up of a batch after it. */
function sendJson(response, json) {
  response.writeHead(200, headersFor(json)).write(json, 'latin1');
  if (written.push(response) > 1) return;
  setImmediate(() => written.splice(0).forEach((done) => done.end()));
}

/** `open(socket)` returns what is to receive its bytes, which are read as in the gateway. */
const createTcpServer = (open) =>
  net.createServer({ noDelay: true }, (accepted) => {
    const socket = readDirectly(accepted, (bytes) => receive(bytes));
    const receive = open(socket.on('error', () => socket.destroy()));
  });

/** Answers SO and PL frames in order. `lookUp` resolves with a reply's fields, ready to send. */
function createFrameServer(lookUp) {
  return createTcpServer((socket) => {
    let unread = '';
    let answering = false;

    async function answerAll() {
      answering = true;
      while (unread.length >= LENGTH_WIDTH) {
        const end = LENGTH_WIDTH + Number(unread.slice(0, LENGTH_WIDTH));
        if (unread.length < end) break;
        const header = unread.slice(LENGTH_WIDTH, LENGTH_WIDTH + HEADER_WIDTH);
        const body = unread.slice(LENGTH_WIDTH + HEADER_WIDTH, end);
        unread = unread.slice(end);
        const fields = header.startsWith('SO')
          ? '0000'
          : await lookUp(header.slice(POS_ID_AT).trimEnd(), body);
        socket.write(frame(header + (fields ?? NOT_FOUND_FIELDS)), 'latin1');
      }
      answering = false;
    }

    return (bytes) => {
      unread += bytes;
      if (!answering) answerAll();
    };
  });
}

/** Listens on free ports, and announces them as the gateway does. */
async function listen(httpServer, tcpServer) {
  const [httpPort, tcpPort] = await Promise.all(
    [httpServer, tcpServer].map(async (server) => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return server.address().port;
    }),
  );
  console.log(JSON.stringify({ level: 'info', message: 'Listening', httpPort, tcpPort }));
}

module.exports = { HTTP_OPTIONS, POLL_ROUTE, createFrameServer, createTcpServer, listen, sendJson };
