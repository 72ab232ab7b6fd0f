// The write rule, step by step on real servers. The test plays each writer and the relay by hand,
// which gives the interleavings that processes would reach only by chance.
const Redis = require('ioredis');
const { SnapshotCache } = require('../../dist/cache/snapshot-cache');
const { LedgerClock } = require('../../dist/ledger/clock');
const { closeLedger, openLedger } = require('../../dist/ledger/ledger');
const { readPayments } = require('../../dist/ledger/payment-reads');
const { Metrics } = require('../../dist/runtime/metrics');
const { startRedis } = require('../../scripts/servers');
const { createDatabase, onCleanUp, query, waitFor, withConnection } = require('../support');

const silent = { info() {}, warn() {} };
let url, ledger, clock, cache, redis, relayPass;
let lastNumber = 0;

beforeAll(async () => {
  const server = await startRedis();
  url = await createDatabase();
  const metrics = new Metrics();
  ledger = openLedger({ url, embedded: false }, silent, metrics);
  clock = new LedgerClock(ledger.relay);
  await clock.read();
  cache = new SnapshotCache({ url: server.url }, clock, silent, metrics);
  const passes = {};
  await cache.start(ledger.relay, { every: (_ms, name, pass) => (passes[name] = pass) });
  relayPass = passes.relay;
  redis = new Redis(server.url);
  onCleanUp(async () => {
    redis.disconnect();
    cache.stop();
    await Promise.all([closeLedger(ledger), server.stop()]);
  });
});

/** Repeats the pass until one is not skipped. */
async function relay() {
  const before = await redis.get('tillgate:cursor');
  await waitFor(async () => {
    await clock.read();
    await relayPass();
    return cache.inUse && (await redis.get('tillgate:cursor')) !== before;
  });
}

const read = async ({ transactionNo }) => (await readPayments(ledger.polls, [transactionNo]))[0];
const keyOf = ({ transactionNo }) => `polling:POS-1:${transactionNo}`;
const approval = (payment) =>
  `UPDATE payments SET status = 'APPROVED', stage = 'APPROVED'
   WHERE transaction_no = '${payment.transactionNo}'`;

async function approve(payment) {
  await query(url, approval(payment));
  return read(payment);
}

/** A pending payment that the relay has passed, and whose key is missing. */
async function uncachedPayment() {
  const transactionNo = String(++lastNumber).padStart(20, '0');
  await query(
    url,
    `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency,
                           channels, created_at, expires_at)
     VALUES ($1, 'shop', 'POS-1', 'A-1', 100, 'KRW', '{}', now(), now() + interval '1 hour')`,
    [transactionNo],
  );
  await relay();
  await redis.del(keyOf({ transactionNo }));
  return read({ transactionNo });
}

/** What Redis holds, apart from how old the cursor has grown on a busy machine. */
async function held(payment) {
  const value = await redis.get(keyOf(payment));
  return value && (/"status":"(\w+)"/.exec(value)?.[1] ?? 'marker');
}

test('a refill by a writer who is up to date creates the key', async () => {
  const pending = await uncachedPayment();
  await cache.refill(cache.ticket(), [pending]);
  expect(await held(pending)).toBe('PENDING');
});

test('a slow refill does not replace a newer approval', async () => {
  const pending = await uncachedPayment();
  const ticket = cache.ticket();
  await cache.writeCommitted(cache.ticket(), [await approve(pending)]);
  await cache.refill(ticket, [pending]);
  expect(await held(pending)).toBe('APPROVED');
});

test('a slow refill does not land after the approval was relayed and evicted', async () => {
  const pending = await uncachedPayment();
  const ticket = cache.ticket();
  await approve(pending);
  await relay();
  await redis.del(keyOf(pending));
  await cache.refill(ticket, [pending]);
  expect(await held(pending)).toBeNull();
});

test('a commit that may not create its key leaves a marker that keeps older versions out', async () => {
  const pending = await uncachedPayment();
  const writersTicket = cache.ticket();
  await relay();
  const readersTicket = cache.ticket();
  const approved = await approve(pending);
  await cache.writeCommitted(writersTicket, [approved]);
  await cache.refill(readersTicket, [pending]);

  expect(await held(pending)).toBe('marker');
  expect((await cache.read([pending]))[0]).toBeUndefined();
  expect(await redis.pexpiretime(keyOf(pending))).toBe(pending.deadlineMs + 5000);

  await cache.refill(readersTicket, [approved]);
  expect(await held(pending)).toBe('APPROVED');
});

test('with no cursor, or a row from another ledger, only the relay writes', async () => {
  const pending = await uncachedPayment();
  await cache.writeCommitted({ ...cache.ticket(), epoch: 'another' }, [pending]);
  expect(await held(pending)).toBeNull();

  const ticket = cache.ticket();
  await redis.del('tillgate:cursor');
  await cache.writeCommitted(ticket, [pending]);
  expect(await held(pending)).toBeNull();
});

test('the relay carries a change that commits after a later one', async () => {
  const [early, late] = [await uncachedPayment(), await uncachedPayment()];
  await withConnection(url, async (slow) => {
    await slow.query(`BEGIN; ${approval(early)}`);
    await approve(late);
    await relay();
    expect([await held(early), await held(late)]).toEqual([null, 'APPROVED']);
    await slow.query('COMMIT');
  });
  await relay();
  expect(await held(early)).toBe('APPROVED');
});

test.each([
  ['is lost', () => redis.del('tillgate:cursor')],
  ['is nonsense', () => redis.set('tillgate:cursor', 'nonsense')],
  ['is a list', () => redis.multi().del('tillgate:cursor').lpush('tillgate:cursor', 'x').exec()],
])('values count as missing once the cursor %s', async (_name, spoil) => {
  const pending = await uncachedPayment();
  await cache.refill(cache.ticket(), [pending]);
  await spoil();
  await approve(pending);
  await waitFor(async () => {
    await relayPass();
    return /^\S{12} /.test((await redis.mget('tillgate:cursor'))[0]);
  });
  expect(await held(pending)).toBe('PENDING');
  expect((await cache.read([pending]))[0]).toBeUndefined();
});

test('values are served under a fresh cursor, and not under one a second old', async () => {
  const pending = await uncachedPayment();
  await waitFor(async () => {
    await relay();
    await cache.refill(cache.ticket(), [pending]);
    expect((await cache.read([pending]))[0].json).toBe(pending.json);
  });
  const [{ at }] = await query(url, 'SELECT now() AS at');
  await query(url, "SELECT pg_sleep_until($1::timestamptz + interval '1 second')", [at]);
  expect((await cache.read([pending]))[0]).toBeUndefined();
});

test('over 5,000 changes at once start a new generation', async () => {
  const pending = await uncachedPayment();
  await cache.refill(cache.ticket(), [pending]);
  await query(
    url,
    `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency,
                           channels, created_at, expires_at)
     SELECT '9' || lpad(n::text, 19, '0'), 'shop', 'POS-1', 'B', 1, 'KRW', '{}', now(), now()
     FROM generate_series(1, 5001) AS n; ${approval(pending)}`,
  );
  await relay();
  expect((await cache.read([pending]))[0]).toBeUndefined();
});
