// Writers that are slow, out of order, killed, or not the gateway at all.
const { createDatabase, waitFor, withConnection } = require('../support');
const { COMMIT, POLL_READ, approvalInSql, inScene, keyOf, proxyTo } = require('./scene');

/** One more node, whose way to the ledger the test controls. */
async function addNodeBehindProxy({ cluster }) {
  const proxy = await proxyTo(cluster.databaseUrl);
  return { proxy, node: await cluster.addNode({ DATABASE_URL: proxy.url }) };
}

/** Resolves once a relay pass that began after now has ended. */
async function relayHasPassed({ cluster }) {
  const [{ now }] = await cluster.sql('SELECT clock_timestamp() AS now');
  await waitFor(async () => (await cluster.redis.get('tillgate:cursor')).split(' ')[2] > +now);
}

test.concurrent.each([
  ['an approval', false],
  ['an approval that has been evicted since', true],
])('a slow refill does not undo %s', (_, evict) =>
  inScene({}, async (scene) => {
    const { redis } = scene.cluster;
    const slow = await addNodeBehindProxy(scene);

    // On a starved machine the held read may time out instead, and then the race is run again.
    const payment = await waitFor(async () => {
      const raced = await scene.fromCache(await scene.till.newPayment(), slow.node);
      await relayHasPassed(scene);
      await redis.del(keyOf(raced));
      const held = slow.proxy.delayReplyTo(POLL_READ);
      const slowPoll = scene.tillOn(slow.node).lookUp(raced);
      const deliver = await held;
      await scene.wallet.approve(raced).expect(200);
      await relayHasPassed(scene);
      if (evict) await redis.del(keyOf(raced));
      deliver();
      return (await slowPoll).code === '1000' && raced;
    });

    const witness = await scene.watch(payment);
    await witness.approved();
    await witness.expectPromiseKept();
    expect((await scene.fromCache(payment)).status).toBe('APPROVED');
  }),
);

test.concurrent('an UPDATE typed into psql, committed after a later one', () =>
  inScene({}, async (scene) => {
    const payments = [await scene.cachedPayment(), await scene.cachedPayment()];
    const [early, late] = await Promise.all(payments.map((payment) => scene.watch(payment)));
    await withConnection(scene.cluster.databaseUrl, async (psql) => {
      await psql.query(`BEGIN; ${approvalInSql(payments[0])}`);
      await scene.cluster.sql(approvalInSql(payments[1]));
      await late.approved();
      expect((await scene.fromCache(payments[0])).status).toBe('PENDING');
      await psql.query('COMMIT');
    });
    await early.approved();
    await Promise.all([early.expectPromiseKept(), late.expectPromiseKept()]);
    expect((await scene.fromCache(payments[0])).status).toBe('APPROVED');
  }),
);

// What minutes do to a relay is to pile changes up behind the open transaction. This piles up more
// than one pass may carry, so a relay that went back to the oldest open one would start afresh.
test.concurrent('a transaction left open while 6,000 changes go by', () =>
  inScene({}, async (scene) => {
    const { cluster } = scene;
    const [forgotten, busy] = [await scene.cachedPayment(), await scene.cachedPayment()];
    const generation = async () => (await cluster.redis.get('tillgate:cursor')).split(' ')[0];
    const witness = await scene.watch(forgotten);
    const before = await generation();

    await withConnection(cluster.databaseUrl, async (psql) => {
      await psql.query(`BEGIN; ${approvalInSql(forgotten)}`);
      for (let round = 0; round < 12; round++) {
        await cluster.sql(`DO $$ BEGIN FOR n IN 1..500 LOOP
          UPDATE payments SET amount = amount + 1 WHERE transaction_no = '${busy.transactionNo}';
        END LOOP; END $$`);
        if (round % 4 === 3) await relayHasPassed(scene);
      }
      expect((await scene.fromCache(busy)).statusVersion).toBe(6001);
      await psql.query('COMMIT');
    });
    await witness.approved();
    await witness.expectPromiseKept();
    expect(await generation()).toBe(before);
  }),
);

test.concurrent('a node killed between its commit and its cache write', () =>
  inScene({}, async (scene) => {
    const doomed = await addNodeBehindProxy(scene);
    const payment = await scene.cachedPayment();
    const witness = await scene.watch(payment, [scene.node]);
    const committed = doomed.proxy.swallowReplyTo(COMMIT);
    const approval = scene.wallet.via(doomed.node).approve(payment);
    const outcome = approval.then(({ status }) => status).catch(() => 'no reply');
    await committed;
    await Promise.all([witness.approved(), doomed.node.stop('SIGKILL')]);

    expect(await outcome).not.toBe(200);
    await witness.expectPromiseKept();
    expect((await scene.fromCache(payment)).status).toBe('APPROVED');
    expect((await scene.wallet.approve(payment)).body.outcome).toBe('ignored');
  }),
);

test.concurrent.each([
  ['behind', -600_000],
  ['ahead', 600_000],
])('a node whose clock is ten minutes %s', async (_, errorMs) => {
  const databaseUrl = await createDatabase();
  const proxy = await proxyTo(databaseUrl);
  const env = {
    DATABASE_URL: proxy.url,
    NODE_OPTIONS: `--require "${require.resolve('./wrong-clock')}"`,
    CLOCK_ERROR_MS: String(errorMs),
  };
  await inScene({ databaseUrl, env }, async (scene) => {
    const isNearNow = (time) => Math.abs(Date.parse(time) - Date.now()) < 120_000;
    expect(isNearNow(scene.node.logs[0].timestamp)).toBe(false);
    const sold = await scene.sell();
    expect(isNearNow(sold.createdAt)).toBe(true);

    // With its relay stopped, only the cursor's age keeps the node from serving the old value.
    const payment = await scene.cachedPayment();
    const witness = await scene.watch(payment);
    proxy.cut();
    await scene.cluster.sql(approvalInSql(payment));
    await witness.approved();
    proxy.heal();
    expect((await scene.fromCache(payment)).status).toBe('APPROVED');
    await witness.expectPromiseKept(['5030']);
    await waitFor(async () => isNearNow((await scene.history(sold)).resultSeenAt));
  });
});

test.concurrent('a cached "pending" is no answer past the deadline, even before the sweep', () =>
  inScene({ env: { TILLGATE_PAYMENT_TTL_SECONDS: '2' } }, async (scene) => {
    await withConnection(scene.cluster.databaseUrl, async (psql) => {
      // The lock keeps the sweep away, as an approval in progress would.
      const payment = await waitFor(async () => {
        const cached = await scene.cachedPayment();
        const lock = 'SELECT status FROM payments WHERE transaction_no = $1 FOR UPDATE';
        await psql.query('ROLLBACK; BEGIN');
        const { rows } = await psql.query(lock, [cached.transactionNo]);
        return rows[0].status === 'PENDING' && cached;
      });
      await psql.query('SELECT pg_sleep_until($1)', [payment.expiresAt]);
      expect((await scene.till.lookUp(payment)).code).toBe('5030');
      await psql.query('ROLLBACK');
      expect((await scene.till.lookUp(payment)).code).toBe('2002');
    });
  }),
);

test.concurrent('an approval that gets its lock only after the deadline is sent back', () =>
  inScene({ env: { TILLGATE_PAYMENT_TTL_SECONDS: '2' } }, async ({ cluster, till, wallet }) => {
    const payment = await till.newPayment();
    await withConnection(cluster.databaseUrl, async (psql) => {
      const pastDeadline = (ms) =>
        psql.query('SELECT pg_sleep_until($1)', [new Date(Date.parse(payment.expiresAt) + ms)]);
      await psql.query('BEGIN; SELECT FROM payments FOR UPDATE');
      await pastDeadline(-400);
      const release = pastDeadline(1).then(() => psql.query('COMMIT'));
      // On a starved machine the wait for the lock may time out.
      const approval = waitFor(() => wallet.approve(payment).expect(200));
      const [{ body }] = await Promise.all([approval, release]);
      expect(body).toMatchObject({ outcome: 'reversing', payment: { status: 'EXPIRED' } });
    });
  }),
);
