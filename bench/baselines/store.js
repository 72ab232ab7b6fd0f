// The baselines' copy of the payments. Redis holds each answer in the form in which each protocol
// sends it, so no baseline parses or formats a payment, and none ever misses.
const Redis = require('ioredis');
const knex = require('knex');
const { paymentFields } = require('../rig/frames');

const TABLE = 'baseline_payments';
const BATCH_SIZE = 1000;

const answerKey = (protocol, posId, transactionNo) => `${protocol}:${posId}:${transactionNo}`;

async function fillStores({ postgres, redis }, paymentTexts) {
  const cache = new Redis(redis.url);
  const database = knex({ client: 'pg', connection: postgres.url });
  // Half-empty pages and no index on the count let each update stay within its page.
  await database.raw(
    `CREATE TABLE ?? (transaction_no text PRIMARY KEY, poll_count integer NOT NULL DEFAULT 0)
     WITH (fillfactor = 50)`,
    [TABLE],
  );
  for (let start = 0; start < paymentTexts.length; start += BATCH_SIZE) {
    const answers = {};
    const rows = [];
    for (const json of paymentTexts.slice(start, start + BATCH_SIZE)) {
      const payment = JSON.parse(json);
      answers[answerKey('http', payment.posId, payment.transactionNo)] = json;
      answers[answerKey('tcp', payment.posId, payment.transactionNo)] = paymentFields(payment);
      rows.push({ transaction_no: payment.transactionNo });
    }
    await Promise.all([cache.mset(answers), database(TABLE).insert(rows)]);
  }
  await database.raw('ANALYZE ??', [TABLE]);
  await Promise.all([cache.quit(), database.destroy()]);
}

module.exports = { TABLE, answerKey, fillStores };
