// Poll counts and a payment's history, the graceful stop, the sweep and the auditor.
const { setTimeout: sleep } = require('node:timers/promises');
const {
  TcpTerminal,
  UNKNOWN_PAYMENT,
  createDatabase,
  waitFor,
  withConnection,
} = require('../support');
const { approvalInSql, inScene, keyOf, proxyTo } = require('./scene');

async function poll(till, payment, times) {
  for (let n = 0; n < times; n++) expect((await till.lookUp(payment)).code).toMatch(/^[01]000$/);
}

/** Exact, and not on its way to more: the batches are all folded in. */
async function expectCount(scene, payment, count, node) {
  await waitFor(async () => {
    expect(await scene.cluster.sql('SELECT FROM poll_batches')).toEqual([]);
    expect((await scene.history(payment, node)).pollCount).toBe(count);
  });
}

test.concurrent('counts are exact across nodes, a flush, a dead Redis and SIGTERM', () =>
  inScene({ nodes: 2 }, async (scene) => {
    const { cluster } = scene;
    const payment = await scene.till.newPayment();
    const tills = [scene.till, await TcpTerminal.signedOn(cluster.nodes[1], scene.terminal)];
    const pollBoth = (times) => Promise.all(tills.map((till) => poll(till, payment, times)));

    await pollBoth(10);
    await cluster.redis.flushall();
    await pollBoth(20);
    await cluster.redisServer.kill();
    await pollBoth(30);
    expect(await cluster.nodes[1].stop()).toBe(0);
    await expectCount(scene, payment, 120);
    expect((await scene.history(payment)).resultSeenAt).toBeNull();
  }),
);

test.concurrent('a batch of counts whose reply is lost is counted once', async () => {
  const databaseUrl = await createDatabase();
  const proxy = await proxyTo(databaseUrl);
  await inScene({ databaseUrl, env: { DATABASE_URL: proxy.url } }, async (scene) => {
    const payment = await scene.till.newPayment();
    const saved = proxy.swallowReplyTo(/INSERT INTO poll_batches/);
    await poll(scene.till, payment, 7);
    const close = await saved;
    close();
    await poll(scene.till, payment, 4);
    await expectCount(scene, payment, 11);
  });
});

test.concurrent('the history has each state as it was, and when the result was first told', () =>
  inScene({}, async (scene) => {
    const { till, wallet, cluster } = scene;
    const [told, untold] = [await till.newPayment(), await till.newPayment()];
    await poll(till, told, 2);
    await wallet.report('scanned', told).expect(200);
    for (const payment of [told, untold]) await wallet.approve(payment).expect(200);
    await waitFor(async () => (await scene.fromCache(told)).status === 'APPROVED');
    await till.confirm(told);

    const history = await waitFor(async () => {
      const found = await scene.history(told);
      return found.resultSeenAt && found;
    });
    expect(history).toMatchObject({ ...(await till.lookUp(told)).payment, stage: 'CONFIRMED' });
    expect(history.resultSeenAt >= history.approvedAt).toBe(true);
    const fields = (kind, name) =>
      history.events.filter((e) => e.kind === kind).map((e) => e[name]);
    expect(fields('change', 'stage')).toEqual(['ISSUED', 'SCANNED', 'APPROVED', 'CONFIRMED']);
    expect(fields('channelEvent', 'type')).toEqual(['scanned', 'approved']);
    expect(await scene.history(untold)).toMatchObject({ pollCount: 0, resultSeenAt: null });

    const polls = await scene.node.metric('tillgate_polls_total');
    await expectCount(scene, told, polls);
    expect((await scene.history(told)).resultSeenAt).toBe(history.resultSeenAt);
    await cluster.admin('get', `/payments/${UNKNOWN_PAYMENT.transactionNo}`).expect(404);
    await scene.node.adminHttp.get(`/admin/v1/payments/${told.transactionNo}`).expect(401);
  }),
);

test.concurrent('a rolling restart loses no acknowledged request, and no count', () =>
  inScene({ nodes: 2 }, async (scene) => {
    const { cluster } = scene;
    const balanced = [...cluster.nodes];
    const sales = [];
    let [turn, selling] = [0, true];

    /** A request that a closing node did not take is repeated on the next. */
    const acknowledged = (request) =>
      waitFor(async () => {
        const answer = await request(balanced[turn++ % 2]);
        return answer.status < 300 && answer;
      });

    async function sell() {
      while (selling) {
        const order = { orderNo: `sale-${turn}` };
        const { payment } = await acknowledged((node) => scene.tillOn(node).create(order));
        await acknowledged((node) => scene.tillOn(node).lookUp(payment));
        await acknowledged((node) => scene.wallet.via(node).approve(payment));
        await acknowledged((node) => scene.tillOn(node).lookUp(payment));
        sales.push(payment.transactionNo);
      }
    }
    async function restartEach() {
      for (const index of [0, 1]) {
        const [fresh, soldBefore] = [await cluster.addNode(), sales.length];
        await waitFor(() => sales.length > soldBefore + 3);
        expect(await balanced[index].stop()).toBe(0);
        balanced[index] = fresh;
      }
    }
    await Promise.all([sell(), sell(), restartEach().finally(() => (selling = false))]);

    const expected = sales.sort().map((number) => ({ number, status: 'APPROVED', polls: '2' }));
    await waitFor(async () => {
      const stored = await cluster.sql(
        `SELECT transaction_no AS number, status, poll_count AS polls
         FROM payments LEFT JOIN poll_counts USING (transaction_no) ORDER BY 1`,
      );
      expect(stored).toEqual(expected);
    });
  }),
);

test.concurrent('a stopping node fails /readyz, serves on, and finishes what is in flight', () =>
  inScene({ env: { TILLGATE_DRAIN_SECONDS: '3' } }, async (scene) => {
    const { node, till } = scene;
    const payment = await till.newPayment();
    const held = till.ask('get', `/payments/${payment.transactionNo}?after=1&wait=60`);
    const exited = node.stop();
    await waitFor(() => node.http.get('/readyz').expect(503));
    await scene.sell();
    expect((await held).code).toBe('1000');
    expect(await exited).toBe(0);
  }),
);

test.concurrent('two nodes sweep 1,200 payments that nobody polls, each once', () =>
  inScene({ nodes: 2 }, async ({ cluster, merchant, terminal }) => {
    await cluster.sql(
      `INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency,
                             channels, created_at, expires_at)
       SELECT lpad(n::text, 20, '0'), $1, $2, 'A-' || n, 100, 'KRW', '{}', now(),
              now() + CASE WHEN n <= 1200 THEN interval '0' ELSE interval '1 hour' END
       FROM generate_series(1, 1210) AS n`,
      [merchant.merchantId, terminal.posId],
    );
    const tally = 'SELECT status, status_version, count(*) FROM payments GROUP BY 1, 2 ORDER BY 1';
    await waitFor(async () =>
      expect(await cluster.sql(tally)).toEqual([
        { status: 'EXPIRED', status_version: 2, count: '1200' },
        { status: 'PENDING', status_version: 1, count: '10' },
      ]),
    );
  }),
);

test.concurrent('the auditor counts a planted stale value, and not a transaction left open', () =>
  inScene({}, async (scene) => {
    const { node, cluster } = scene;
    const audited = () => node.metric('tillgate_audited_answers_total');
    const stale = () => node.metric('tillgate_stale_answers_total');
    async function twoMoreAudits() {
      for (let audit = 0; audit < 2; audit++) {
        const before = await audited();
        await waitFor(async () => (await audited()) > before);
      }
    }
    const payment = await scene.cachedPayment();
    const pending = await cluster.redis.get(keyOf(payment));
    const witness = await scene.watch(payment);

    await withConnection(cluster.databaseUrl, async (psql) => {
      await psql.query(`BEGIN; ${approvalInSql(payment)}`);
      await twoMoreAudits();
      await psql.query('COMMIT');
    });
    await Promise.all([witness.approved(), twoMoreAudits()]);
    expect(await stale()).toBe(0);

    await cluster.redis.set(keyOf(payment), pending, 'KEEPTTL');
    await waitFor(async () => (await stale()) > 0);
    const { transactionNo } = payment;
    await waitFor(() =>
      expect(node.logs).toContainEqual(
        expect.objectContaining({ level: 'error', transactionNo, version: 1 }),
      ),
    );
  }),
);

test.concurrent('a stale answer is counted even if its audit fails at first', async () => {
  const databaseUrl = await createDatabase();
  const proxy = await proxyTo(databaseUrl);
  await inScene({ databaseUrl, env: { DATABASE_URL: proxy.url } }, async (scene) => {
    const { redis } = scene.cluster;
    const payment = await scene.till.newPayment();
    await scene.wallet.approve(payment).expect(200);
    // Only an answer given over a second after the change is stale.
    await sleep(1500);

    // Each audit loses its connection, until the polls are over.
    let failing = true;
    let failures = 0;
    async function failAudits() {
      while (failing) {
        const close = await proxy.swallowReplyTo(/pg_visible_in_snapshot/);
        close();
        failures += 1;
      }
    }
    void failAudits();
    await waitFor(async () => {
      const [generation] = (await redis.get('tillgate:cursor')).split(' ');
      await redis.set(keyOf(payment), `${generation} 1 0 ${JSON.stringify(payment)}`);
      return (await scene.till.lookUp(payment)).code === '1000' && failures > 0;
    });
    const failuresSoFar = failures;
    await waitFor(() => failures > failuresSoFar);
    failing = false;
    await waitFor(async () => (await scene.node.metric('tillgate_stale_answers_total')) > 0);
  });
});
