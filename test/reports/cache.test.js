const { setTimeout: sleep } = require('node:timers/promises');
const { QueryCache } = require('../../src/cache/query-cache');
const { startCluster, waitFor, withConnection } = require('../support');
const { Shop, zoneAtNoon } = require('./shop');

const PROMISED_MS = 1000;
let cluster;

beforeAll(async () => {
  cluster = await startCluster({ nodes: 2 });
});

const openShop = () => Shop.open(cluster, { timeZone: zoneAtNoon() });
const entriesOf = (shop) => cluster.redis.keys(`tillgate:query:${shop.merchantId}:*`);
const counted = (result, node = cluster.node) =>
  node.metric('tillgate_query_cache_total', { result });

/** Asks until the answer comes from Redis. */
const cached = (shop, path, query) =>
  waitFor(async () => {
    const hits = await counted('hit');
    const answer = await shop.get(path, query);
    return (await counted('hit')) > hits && answer;
  });

test('three pages are cached, each question apart, for 61 to 70 s', async () => {
  const shop = await openShop();
  await shop.insert([1, 2, 3, 4, 5].map((amount) => ({ amount, createdAt: new Date() })));
  const startedAtMs = Date.now();
  await waitFor(async () => {
    await shop.all('payments', { limit: 1 });
    await shop.all('payments', { limit: 1, sort: 'amount' });
    await shop.get('payments', { unseen: true });
    expect(await entriesOf(shop)).toHaveLength(6);
  });

  const expiries = await Promise.all(
    (await entriesOf(shop)).map((key) => cluster.redis.pexpiretime(key)),
  );
  expect(Math.min(...expiries)).toBeGreaterThanOrEqual(startedAtMs + 61_000);
  // A node's estimate of the time may be ahead by the length of its last clock reading.
  expect(Math.max(...expiries)).toBeLessThan(Date.now() + 72_000);
  expect((await cached(shop, 'payments', { limit: 2 })).items).toHaveLength(2);
  expect((await cached(shop, 'payments', { limit: 2, status: 'EXPIRED' })).items).toEqual([]);
});

test('each kind of change shows within a second, on another node', async () => {
  const cases = [
    [
      ['totals'],
      (shop) => shop.sell(1, { wallet: shop.card }),
      { approvedCount: 2, approvedAmount: 5001 },
    ],
    [
      ['payments', { status: 'REVERSED', sort: 'amount' }],
      (shop, payment) => shop.tills[0].cancel(payment),
      { items: [{ status: 'REVERSED' }] },
    ],
    [
      ['refunds'],
      (shop, payment) => shop.refund(payment, 'R-1', 100, null),
      { items: [{ state: 'PENDING' }] },
    ],
    [
      ['terminals', { sort: 'sales' }],
      (shop, { posId }) => cluster.admin('patch', `/terminals/${posId}`, { name: '새 이름' }),
      { items: [{ name: '새 이름' }] },
    ],
    [
      ['payments'],
      (shop) =>
        cluster.sql('UPDATE payments SET amount = 7 WHERE merchant_id = $1', [shop.merchantId]),
      { items: [{ amount: 7 }] },
    ],
  ];
  const changed = [];
  for (const [question, change, expected] of cases) {
    const shop = await openShop();
    const payment = await shop.sell(5000);
    // Once the relay has passed the sale, only the change can drop the entry.
    await relayed();
    expect(await cached(shop, ...question)).not.toMatchObject(expected);
    await change(shop, payment);
    changed.push({ shop, question, expected });
  }
  await sleep(PROMISED_MS);
  for (const { shop, question, expected } of changed) {
    const [path, query] = question;
    expect(await shop.get(path, query, { node: cluster.nodes[1] })).toMatchObject(expected);
  }
  expect(await cluster.redis.info('commandstats')).not.toContain('cmdstat_scan');
});

test.each(['approvalNo', 'search'])('%s finds a refused approval in a second', async (filter) => {
  const shop = await openShop();
  const { payment } = await shop.tills[0].cancel(await shop.tills[0].newPayment());
  await relayed();
  const find = async () => (await shop.get('payments', { [filter]: 'late' })).items;
  expect(await find()).toEqual([]);
  // The payment itself does not change.
  await shop.bank.approve(payment, { approvalNo: 'late' }).expect(200);
  await sleep(PROMISED_MS);
  expect(await find()).toEqual([payment]);
});

async function relayed() {
  const [{ nowMs }] = await cluster.sql(`SELECT date_part('epoch', now()) * 1000 AS "nowMs"`);
  await waitFor(async () => (await cluster.redis.get('tillgate:cursor'))?.split(' ')[2] > nowMs);
}

test("a sale leaves the ranking to its TTL, and other merchants' entries alone", async () => {
  const [shop, other] = [await openShop(), await openShop()];
  await relayed();
  await cached(shop, 'terminals');
  await cached(other, 'totals');
  const tokens = [`${shop.merchantId}:directory`, `${other.merchantId}:sales`];
  const read = () => cluster.redis.mget(tokens.map((scope) => `tillgate:scope:${scope}`));
  const before = await read();
  await shop.sell(1000);
  await relayed();
  expect(before).not.toContain(null);
  expect(await read()).toEqual(before);
});

describe('on a real Redis, with loads that the test holds', () => {
  /** The cursor is always fresh here; the tests above cover the relay's part. */
  function cacheAndScope(merchantId) {
    const replica = {
      clock: { nowMs: Date.now },
      connection: { breakerOpen: false, call: (command) => command(cluster.redis) },
      observe() {},
      cursorWithin: () => ({ generation: 'g' }),
    };
    const cache = new QueryCache(replica, { counter() {} });
    return (load) => cache.answer({ merchantId, kind: 'sales' }, ['question'], load);
  }

  test('concurrent misses share one load', async () => {
    const ask = cacheAndScope('crowd');
    const load = jest.fn(() => cluster.redis.ping());
    const answers = await Promise.all(Array.from({ length: 50 }, () => ask(load)));
    expect(new Set(answers)).toEqual(new Set(['PONG']));
    expect(load).toHaveBeenCalledTimes(1);
  });

  test('a slow load is neither joined nor believed after a change', async () => {
    const ask = cacheAndScope('slow');
    let finish;
    const slow = ask(() => new Promise((resolve) => (finish = resolve)));
    await waitFor(() => Boolean(finish));
    await cluster.redis.del('tillgate:scope:slow:sales');
    expect(await ask(async () => 'new')).toBe('new');
    finish('old');
    expect(await slow).toBe('old');
    expect(await ask(async () => 'new')).toBe('new');
  });
});

test('a cached answer needs no ledger statement', async () => {
  const shop = await openShop();
  await relayed();
  await cached(shop, 'totals');
  await waitFor(() =>
    withConnection(cluster.databaseUrl, async (client) => {
      await client.query('BEGIN; LOCK sales_counters');
      await shop.request('totals').timeout(1000).expect(200);
    }),
  );
});

test('with Redis read-only, hung or gone, sales go on and the answers are right', async () => {
  const { redis, redisServer } = cluster;
  const shop = await openShop();
  const faults = [
    [
      () => redis.config('SET', 'min-replicas-to-write', 1),
      () => redis.config('SET', 'min-replicas-to-write', 0),
    ],
    [() => redisServer.pause(), () => redisServer.resume()],
    [() => redisServer.kill(), () => redisServer.start()],
  ];
  for (const [index, [begin, end]] of faults.entries()) {
    expect(await cached(shop, 'totals')).toMatchObject({ approvedCount: index });
    await begin();
    await shop.sell(1000);
    await sleep(PROMISED_MS);
    expect(await shop.get('totals')).toMatchObject({ approvedCount: index + 1 });
    await end();
  }
});
