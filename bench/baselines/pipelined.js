// Redis GET and HINCRBY, auto-pipelined, with HTTP on Fastify.
const fastify = require('fastify');
const Redis = require('ioredis');
const { HTTP_OPTIONS, POLL_ROUTE, createFrameServer, listen, sendJson } = require('./serving');
const { answerKey } = require('./store');

const redis = new Redis(process.env.REDIS_URL, { enableAutoPipelining: true });

function poll(protocol, posId, transactionNo) {
  // Both commands join one pipeline, so a poll waits for one round trip.
  redis.hincrby('poll-counts', transactionNo, 1);
  return redis.get(answerKey(protocol, posId, transactionNo));
}

const app = fastify({ logger: false });
app.get(POLL_ROUTE, (request, reply) => {
  poll('http', request.params.posId, request.params.transactionNo).then((json) => {
    if (json === null) reply.code(404).send();
    else sendJson(reply.hijack().raw, json);
  });
});

app.ready().then(() =>
  listen(
    Object.assign(app.server, HTTP_OPTIONS),
    createFrameServer((posId, transactionNo) => poll('tcp', posId, transactionNo)),
  ),
);
