// Redis GET, then UPDATE … poll_count + 1, on Express and Knex.
const http = require('node:http');
const express = require('express');
const Redis = require('ioredis');
const knex = require('knex');
const { HTTP_OPTIONS, POLL_ROUTE, createFrameServer, listen, sendJson } = require('./serving');
const { TABLE, answerKey } = require('./store');

const POOL_SIZE = 32;

const redis = new Redis(process.env.REDIS_URL, { enableAutoPipelining: true });
const database = knex({
  client: 'pg',
  connection: process.env.DATABASE_URL,
  pool: { min: POOL_SIZE, max: POOL_SIZE },
});

async function poll(protocol, posId, transactionNo) {
  const answer = await redis.get(answerKey(protocol, posId, transactionNo));
  if (answer === null) return null;
  // A named statement is parsed and planned once for each connection.
  await database(TABLE)
    .where('transaction_no', transactionNo)
    .increment('poll_count')
    .options({ name: 'count_poll' });
  return answer;
}

const app = express().disable('x-powered-by').disable('etag');
app.get(POLL_ROUTE, async (request, response) => {
  const json = await poll('http', request.params.posId, request.params.transactionNo);
  if (json === null) response.sendStatus(404);
  else sendJson(response, json);
});

// As in the gateway, requests and responses are born with the prototypes that Express would
// otherwise swap in, at a cost, on each request.
class Request extends http.IncomingMessage {}
class Response extends http.ServerResponse {}
app.request = Object.setPrototypeOf(Request.prototype, app.request);
app.response = Object.setPrototypeOf(Response.prototype, app.response);

listen(
  http.createServer({ ...HTTP_OPTIONS, IncomingMessage: Request, ServerResponse: Response }, app),
  createFrameServer((posId, transactionNo) => poll('tcp', posId, transactionNo)),
);
