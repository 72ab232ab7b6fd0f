// Whatever Redis does, no request fails, no answer is over a second old, and the cache comes back.
const { REDIS_FAULTS, stallReplication } = require('../../scripts/redis-faults');
const { startRedis, startReplica, startSentinel } = require('../../scripts/servers');
const { TcpTerminal, waitFor } = require('../support');
const { clientOf, inScene, kept, keyOf, proxyTo, redisComplaints } = require('./scene');

/** Approves a cached payment and makes a sale inside `fault`, while tills on every node poll. */
async function expectToRideOut(scene, fault) {
  const payment = await scene.cachedPayment();
  const witness = await scene.watch(payment);
  await fault(async () => {
    await scene.wallet.approve(payment).expect(200);
    await Promise.all([witness.approved(), scene.sell()]);
  }, payment);

  for (const node of scene.cluster.nodes) await scene.fromCache(payment, node);
  await witness.answeredAfter(500);
  await witness.expectPromiseKept();
  for (const node of scene.cluster.nodes) {
    expect(await node.metric('tillgate_stale_answers_total')).toBe(0);
  }
}

test.concurrent.each([
  ['dies', 'kill'],
  ['hangs', 'pause'],
])('a Sentinel failover to a lagging replica when the master %s', async (_, breakage) => {
  const master = await kept(startRedis());
  const replica = clientOf(await kept(startReplica(master)));
  await waitFor(async () => expect(await replica.info()).toContain('master_link_status:up'));
  const sentinel = await kept(startSentinel(master, { downAfterMs: 2000 }));

  await inScene({ nodes: 2, redis: false, env: sentinel.env }, (scene) =>
    expectToRideOut(scene, async (meanwhile, payment) => {
      await waitFor(() => replica.get(keyOf(payment)));
      await stallReplication(replica);
      await meanwhile();
      expect(await replica.get(keyOf(payment))).toContain('PENDING');
      await master[breakage]();
      // A Sentinel that was starved for two seconds then does nothing for thirty.
      await waitFor(async () => expect(await replica.get(keyOf(payment))).toContain('APPROVED'), {
        timeoutMs: 50_000,
      });
    }),
  );
});

const COMPLAINTS = {
  killed: /ECONNREFUSED|closed/,
  hung: /no answer/,
  'read-only': /READONLY/,
  full: /OOM/,
};

test.concurrent.each(Object.keys(REDIS_FAULTS))('Redis %s', (name) =>
  inScene({}, async (scene) => {
    const { redisServer: server, redis } = scene.cluster;
    await expectToRideOut(scene, (meanwhile) =>
      REDIS_FAULTS[name]({ server, redis }, async () => {
        await meanwhile();
        await scene.node.http.get('/readyz').expect(200);
        if (name === 'evicting') {
          await waitFor(async () => expect(await redis.info()).toMatch(/evicted_keys:\d\d/));
        }
        if (!COMPLAINTS[name]) return;
        await waitFor(() => expect(redisComplaints(scene.node).join()).toMatch(COMPLAINTS[name]));
        expect(await scene.node.metric('tillgate_cache_breaker_open')).toBe(1);
      }),
    );
  }),
);

test.concurrent('Redis down at start', async () => {
  const server = await kept(startRedis());
  await server.kill();
  await inScene({ redis: false, env: { REDIS_URL: server.url } }, async (scene) => {
    const payment = await scene.sell();
    expect(redisComplaints(scene.node)).toEqual([expect.stringContaining('ECONNREFUSED')]);
    await server.start();
    expect((await scene.fromCache(payment)).stage).toBe('CONFIRMED');
  });
});

test.concurrent('Redis unreachable from the node that approves, cut off or silent', async () => {
  const server = await kept(startRedis());
  const proxy = await proxyTo(server.url);
  await inScene({ redis: false, env: { REDIS_URL: proxy.url } }, async (scene) => {
    const other = await scene.cluster.addNode({ REDIS_URL: server.url });
    for (const breakage of ['cut', 'hang']) {
      await expectToRideOut(scene, async (meanwhile, payment) => {
        proxy[breakage]();
        await meanwhile();
        expect((await scene.fromCache(payment, other)).status).toBe('APPROVED');
        proxy.heal();
      });
    }
  });
});

test.concurrent('with Redis hung, polls neither wait for it nor cost a statement each', () =>
  inScene({}, async (scene) => {
    const { node, cluster } = scene;
    const payment = await scene.cachedPayment();
    const terminals = await Promise.all(
      Array.from({ length: 20 }, () => TcpTerminal.signedOn(node, scene.terminal)),
    );
    const statements = (pool) => node.metric('tillgate_ledger_statements_total', { pool });
    const failures = () => node.metric('tillgate_cache_failures_total');
    const read = () => Promise.all([statements('polls'), statements('payments'), failures()]);

    cluster.redisServer.pause();
    await scene.till.lookUp(payment);
    const [before, startedAtMs] = [await read(), performance.now()];
    const answers = terminals.flatMap((terminal) =>
      Array.from({ length: 100 }, () => terminal.lookUp(payment)),
    );
    const codes = new Set((await Promise.all(answers)).map(({ code }) => code));
    const [reads, writes, failed] = (await read()).map((count, index) => count - before[index]);

    expect(codes).toEqual(new Set(['1000']));
    expect(reads).toBeLessThan(answers.length / 10);
    expect(writes).toBe(0);
    // Only background work still tries Redis, and it goes by the clock.
    expect(failed).toBeLessThan(3 + (performance.now() - startedAtMs) / 100);
  }),
);

test.concurrent('values of the wrong type or form fail nothing, and are replaced', () =>
  inScene({}, async (scene) => {
    const { redis } = scene.cluster;
    await expectToRideOut(scene, async (meanwhile, payment) => {
      await redis.multi().del(keyOf(payment)).lpush(keyOf(payment), 'a list').exec();
      await redis.set('tillgate:cursor', 'not a cursor');
      await meanwhile();
    });
  }),
);

test.concurrent('money is not decided by what Redis holds', () =>
  inScene({}, async (scene) => {
    const { till, cluster } = scene;
    const payment = await scene.cachedPayment();
    const [generation] = (await cluster.redis.get(keyOf(payment))).split(' ');
    const forged = JSON.stringify({ ...payment, status: 'APPROVED', responseCode: '0000' });
    await cluster.redis.set(keyOf(payment), `${generation} 9 0 ${forged}`, 'KEEPTTL');
    await waitFor(async () => (await scene.fromCache(payment)).status === 'APPROVED');

    const path = `/payments/${payment.transactionNo}`;
    expect((await till.confirm(payment)).code).toBe('4090');
    await till.request('post', `${path}/refunds`).send({ refundNo: 'R-1', amount: 1 }).expect(409);
    expect((await till.ask('post', `${path}/cancel`)).payment.status).toBe('CANCELED');
    expect((await scene.wallet.approve(payment)).body.outcome).toBe('reversing');
  }),
);
