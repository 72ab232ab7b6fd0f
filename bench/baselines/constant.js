// Node's own limit: the same reply to whatever arrives, from node:http and node:net.
const http = require('node:http');
const net = require('node:net');
const { headersFor, listen } = require('./serving');

const json = process.env.HTTP_ANSWER;
const headers = headersFor(json);
const frame = Buffer.from(process.env.TCP_ANSWER, 'latin1');

listen(
  http.createServer((request, response) => response.writeHead(200, headers).end(json)),
  // With one small request in flight, each read is one frame.
  net.createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    socket.on('data', () => socket.write(frame));
  }),
);
