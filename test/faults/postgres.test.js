// Without its ledger a node says "try again", loses nothing, and recovers with no restart.
const { execFile } = require('node:child_process');
const fs = require('node:fs/promises');
const path = require('node:path');
const { promisify } = require('node:util');
const { locate } = require('../../scripts/programs');
const { startPostgres } = require('../../scripts/servers');
const { TcpTerminal, createDatabase, migrate, temporaryFolder, waitFor } = require('../support');
const { COMMIT, POLL_READ, inScene, kept, proxyTo } = require('./scene');

const run = promisify(execFile);

async function onOwnServer(play, settings) {
  const postgres = await kept(startPostgres({ settings: { fsync: 'off', ...settings } }));
  await migrate(postgres.url);
  await inScene({ databaseUrl: postgres.url }, (scene) => play(scene, postgres));
}

async function behindProxy(play) {
  const databaseUrl = await createDatabase();
  const proxy = await proxyTo(databaseUrl);
  await inScene({ databaseUrl, env: { DATABASE_URL: proxy.url } }, (scene) => play(scene, proxy));
}

/** Repeats a request for as long as it is told to, as a till or a channel would. */
const persist = (request) =>
  waitFor(async () => {
    const answer = await request();
    return answer.status !== 503 && answer;
  });

test.concurrent.each([
  ['restarted after a crash', 'kill', 'start'],
  ['hung with its sockets open', 'pause', 'resume'],
])('PostgreSQL %s', (_, breakage, repair) =>
  onOwnServer(async (scene, postgres) => {
    const { node, till, wallet } = scene;
    const sold = await scene.sell();
    const payment = await scene.cachedPayment();
    const tcp = await TcpTerminal.signedOn(node, scene.terminal);
    const witness = await scene.watch(payment);
    const order = { orderNo: 'during-the-fault' };

    await postgres[breakage]();
    // These all end while the fault lasts, so it is the node's own time-outs that end them.
    const [approval, ...others] = await Promise.all([
      wallet.approve(payment),
      till.create(order),
      tcp.confirm(sold),
      waitFor(() => node.http.get('/readyz').expect(503)).then(() => till.lookUp(payment)),
    ]);
    expect([approval.body.responseCode, ...others.map(({ code }) => code)]).toEqual(
      Array(4).fill('5030'),
    );
    expect(approval.headers['retry-after']).toMatch(/^\d+$/);
    await node.http.get('/healthz').expect(200);
    await postgres[repair]();

    expect((await persist(() => wallet.approve(payment))).body.outcome).toBe('applied');
    await witness.approved();
    expect((await persist(() => till.create(order))).code).toBe('1000');
    const orders = await scene.cluster.sql('SELECT FROM payments WHERE order_no = $1', [
      order.orderNo,
    ]);
    expect(orders).toHaveLength(1);
    expect((await scene.fromCache(sold)).stage).toBe('CONFIRMED');
    await witness.expectPromiseKept(['5030']);
    await waitFor(() => node.http.get('/readyz').expect(200));

    // Every loop that failed is at work again, and no failure was a surprise.
    const loopsThat = (pattern) =>
      node.logs.filter(({ message }) => pattern.test(message)).map(({ loop }) => loop);
    expect(loopsThat(/is failing/)).toContain('clock');
    await waitFor(() =>
      expect(loopsThat(/has recovered/).sort()).toEqual(loopsThat(/is failing/).sort()),
    );
    expect(node.logs.filter(({ level }) => level === 'error')).toEqual([]);
  }),
);

test.concurrent('in a long outage, requests are refused without waiting for the ledger', () =>
  behindProxy(async (scene, proxy) => {
    const { node, till, wallet } = scene;
    const payment = await scene.cachedPayment();
    const failures = () => node.metric('tillgate_ledger_failures_total', { pool: 'directory' });
    proxy.hang();

    // A request that waited would end only as one of the node's own attempts timed out.
    await waitFor(async () => {
      const before = await failures();
      for (const request of [() => till.lookUp(payment), () => till.create()]) {
        for (let n = 0; n < 3; n++) expect((await request()).code).toBe('5030');
      }
      await wallet.approve(payment).expect(503);
      return (await failures()) === before;
    });
    proxy.heal();
    expect((await persist(() => wallet.approve(payment))).body.outcome).toBe('applied');
  }),
);

test.concurrent('the log gives the cause of a failure, and none of the statement', () =>
  behindProxy(async ({ node }, proxy) => {
    // Knex puts a dash between the two, and this statement holds one of its own.
    const close = await proxy.swallowReplyTo(/DELETE FROM poll_batches/);
    close();
    await waitFor(() =>
      expect(node.logs).toContainEqual(
        expect.objectContaining({ loop: 'poll counts', cause: expect.stringMatching(/^.{9,50}$/) }),
      ),
    );
  }),
);

test.concurrent('the reply to a commit is lost, in silence or with the connection', () =>
  behindProxy(async (scene, proxy) => {
    const { till, wallet } = scene;
    const order = { orderNo: 'once' };
    void proxy.swallowReplyTo(/INSERT INTO payments/).then((close) => close());
    expect((await till.create(order)).code).toBe('5030');
    const { status, payment } = await till.create(order);
    expect(status).toBe(200);

    await scene.fromCache(payment);
    const witness = await scene.watch(payment);
    const committed = proxy.swallowReplyTo(COMMIT);
    await Promise.all([
      wallet.approve(payment).expect(503),
      committed.then(() => witness.approved()),
    ]);
    await witness.expectPromiseKept();
    expect((await wallet.approve(payment).expect(200)).body.outcome).toBe('ignored');

    const refund = () =>
      till
        .request('post', `/payments/${payment.transactionNo}/refunds`)
        .send({ refundNo: 'R-1', amount: 100 });
    void proxy.swallowReplyTo(COMMIT).then((close) => close());
    await refund().expect(503);
    await refund().expect(200);

    const { events } = await scene.history(payment);
    const kinds = (kind) => events.filter((event) => event.kind === kind);
    expect(kinds('change').map((change) => change.status)).toEqual(['PENDING', 'APPROVED']);
    expect(kinds('order')).toMatchObject([{ refundNo: 'R-1', amount: 100 }]);
  }),
);

/** After a restore the cache holds higher versions than the ledger, and must not prefer them. */
async function expectToFollowRestore(scene, backUp, restore) {
  const payment = await scene.cachedPayment();
  await backUp();
  await persist(() => scene.wallet.report('scanned', payment));
  await persist(() => scene.wallet.approve(payment));
  const lost = (await persist(() => scene.till.create())).payment;
  await scene.fromCache(lost);
  await waitFor(async () => expect((await scene.fromCache(payment)).statusVersion).toBe(3));

  await restore();
  await waitFor(async () => expect(await scene.fromCache(payment)).toEqual(payment));
  expect((await persist(() => scene.till.lookUp(lost))).code).toBe('4042');
  await persist(() => scene.wallet.report('declined', payment));
  await waitFor(async () =>
    expect(await scene.fromCache(payment)).toMatchObject({ status: 'DECLINED', statusVersion: 2 }),
  );
  expect(await scene.node.metric('tillgate_stale_answers_total')).toBe(0);
}

test.concurrent('PostgreSQL restored from an older copy of its files', () =>
  onOwnServer(async (scene, postgres) => {
    const [data, backup] = ['data', 'backup'].map((name) => path.join(postgres.folder, name));
    async function whileDown(work) {
      await postgres.kill();
      await work();
      await postgres.start();
    }
    await expectToFollowRestore(
      scene,
      () => whileDown(() => run('cp', ['-Rp', data, backup])),
      () => whileDown(() => fs.rm(data, { recursive: true }).then(() => fs.rename(backup, data))),
    );
  }),
);

// The server keeps its start time, yet forgets commits and gives their transaction ids out again.
test.concurrent('one process of PostgreSQL is killed, and commits not yet written are lost', () =>
  onOwnServer(
    async (scene) => {
      const [{ pid }] = await scene.cluster.sql(
        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'",
      );
      async function stopWriting() {
        await scene.cluster.sql('CHECKPOINT');
        process.kill(pid, 'SIGSTOP');
      }
      await expectToFollowRestore(scene, stopWriting, () => process.kill(pid, 'SIGKILL'));
    },
    { synchronous_commit: 'off', bgwriter_lru_maxpages: 0, autovacuum: 'off' },
  ),
);

test.concurrent("a standby that comes up at the ledger's address is not believed", () =>
  onOwnServer(async (scene, postgres) => {
    const { node, till } = scene;
    const payment = await scene.cachedPayment();
    await postgres.kill();
    await fs.writeFile(path.join(postgres.folder, 'data', 'standby.signal'), '');
    await waitFor(() => node.http.get('/readyz').expect(503));
    await postgres.start();

    await waitFor(async () => {
      expect((await till.lookUp(payment)).code).toBe('5030');
      expect(node.logs.map(({ cause }) => cause).join()).toContain('standby');
    });
    expect((await till.lookUp(payment)).code).toBe('5030');
    await node.http.get('/readyz').expect(503);

    await scene.cluster.sql('SELECT pg_promote()');
    await persist(() => scene.wallet.approve(payment));
    await waitFor(async () => expect((await scene.fromCache(payment)).status).toBe('APPROVED'));
  }),
);

test.concurrent('an older dump loaded into the running server', () =>
  inScene({}, async (scene) => {
    const programs = path.dirname(await fs.realpath(locate('initdb')));
    const dump = path.join(temporaryFolder(), 'ledger.dump');
    const tool = (name, ...args) =>
      run(path.join(programs, name), ['--dbname', scene.cluster.databaseUrl, ...args]);
    await expectToFollowRestore(
      scene,
      () => tool('pg_dump', '--format=custom', '--file', dump),
      // It may lose a deadlock with the node's background work.
      () => waitFor(() => tool('pg_restore', '--clean', '--single-transaction', dump)),
    );
  }),
);

test.concurrent('polls that are stuck in the ledger hold up no approval', () =>
  behindProxy(async (scene, proxy) => {
    const [polled, paid] = [await scene.till.newPayment(), await scene.till.newPayment()];
    await scene.cluster.redisServer.kill();
    // More traps than there are connections in any pool, so every read that is sent gets stuck.
    const stuck = Array.from({ length: 100 }, () => proxy.swallowReplyTo(POLL_READ));
    const polls = Promise.all(Array.from({ length: 50 }, () => scene.till.lookUp(polled)));
    await stuck[0];

    expect((await scene.wallet.approve(paid).expect(200)).body.outcome).toBe('applied');
    expect(new Set((await polls).map(({ code }) => code))).toEqual(new Set(['5030']));
    const failures = (pool) => scene.node.metric('tillgate_ledger_failures_total', { pool });
    expect(await failures('polls')).toBeGreaterThan(0);
    expect(await failures('payments')).toBe(0);
  }),
);
