// Node's own limit: the same reply to whatever arrives, from node:http and node:net.
const http = require('node:http');
const { HTTP_OPTIONS, createTcpServer, listen, sendJson } = require('./serving');

const json = process.env.HTTP_ANSWER;
const frame = Buffer.from(process.env.TCP_ANSWER, 'latin1');

listen(
  http.createServer(HTTP_OPTIONS, (request, response) => sendJson(response, json)),
  // With one small request in flight, each read is one frame.
  createTcpServer((socket) => () => socket.write(frame)),
);
