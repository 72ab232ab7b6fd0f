const fs = require('node:fs');
const path = require('node:path');
const { freePort, startPostgres } = require('../../scripts/servers');
const {
  HttpTill,
  PROTOCOLS,
  TcpTerminal,
  migrate,
  onCleanUp,
  startCluster,
  waitFor,
  withConnection,
} = require('../support');

let cluster, terminal, wallet, till;
beforeAll(async () => {
  cluster = await startCluster({ nodes: 2 });
  ({ terminal, wallet } = await cluster.enrol());
  till = new HttpTill(cluster.node, terminal);
});

const keyOf = ({ posId, transactionNo }) => `polling:${posId}:${transactionNo}`;
const polls = (node, labels) => node.metric('tillgate_polls_total', labels);

async function cached(payment) {
  const value = await cluster.redis.get(keyOf(payment));
  return value?.includes('{') ? JSON.parse(value.slice(value.indexOf('{'))) : null;
}

async function newCachedPayment() {
  const payment = await till.newPayment();
  await waitFor(async () => {
    await till.lookUp(payment);
    return cached(payment);
  });
  return payment;
}

/** Waits until the relay has dealt with everything committed so far. */
async function relayHasCaughtUp() {
  await waitFor(async () => {
    const sentinel = await newCachedPayment();
    await cluster.sql("UPDATE payments SET stage = 'SCANNED' WHERE transaction_no = $1", [
      sentinel.transactionNo,
    ]);
    const relayed = async () => (await cached(sentinel))?.stage === 'SCANNED';
    await waitFor(relayed, { timeoutMs: 3000 });
  });
}

describe.each(PROTOCOLS)('over %s', (protocol, connect) => {
  // A starved node rightly asks the ledger, so these tests try until the machine lets them through.
  async function pollFrom(source, poller, payment) {
    const before = await polls(cluster.node, { protocol, source });
    const answer = await poller.lookUp(payment);
    expect(await polls(cluster.node, { protocol, source })).toBe(before + 1);
    return answer;
  }

  test('a hit is answered from the cache', async () => {
    const poller = await connect(cluster.node, terminal);
    const payment = await newCachedPayment();
    expect((await waitFor(() => pollFrom('cache', poller, payment))).code).toBe('1000');
    expect(await cached(payment)).toEqual(payment);
  });

  test('a miss is answered by the ledger, and refills the cache', async () => {
    const poller = await connect(cluster.node, terminal);
    const payment = await till.newPayment();
    await wallet.approve(payment).expect(200);
    await relayHasCaughtUp();
    await cluster.redis.del(keyOf(payment));
    const miss = await pollFrom('ledger', poller, payment);
    const hit = await waitFor(() => pollFrom('cache', poller, payment));
    expect(miss.code).toBe('0000');
    expect(hit.payment).toEqual(miss.payment);
  });

  test('a change acknowledged by one node shows in the next poll on another', async () => {
    const poller = await connect(cluster.nodes[1], terminal);
    for (let sale = 0; sale < 25; sale++) {
      const payment = await till.newPayment();
      const stage = async () => (await poller.lookUp(payment)).payment?.stage;
      expect(await stage()).toBe('ISSUED');
      await wallet.report('scanned', payment).expect(200);
      expect(await stage()).toBe('SCANNED');
      await wallet.approve(payment).expect(200);
      expect(await stage()).toBe('APPROVED');
      await till.confirm(payment);
      expect(await stage()).toBe('CONFIRMED');
    }
  });
});

test('a key lives 125 s from creation, and neither an approval nor a refill extends it', async () => {
  const payment = await newCachedPayment();
  const expiry = () => cluster.redis.pexpiretime(keyOf(payment));
  const expected = Date.parse(payment.createdAt) + 125_000;
  const approvalIsCached = async () => {
    await till.lookUp(payment);
    return (await cached(payment))?.status === 'APPROVED';
  };
  expect(await expiry()).toBe(expected);

  await wallet.approve(payment).expect(200);
  await waitFor(approvalIsCached);
  expect(await expiry()).toBe(expected);

  await cluster.redis.del(keyOf(payment));
  await waitFor(approvalIsCached);
  expect(await expiry()).toBe(expected);
});

describe('a change that is rolled back never reaches Redis', () => {
  async function expectUnchanged(payment) {
    await relayHasCaughtUp();
    expect(await cached(payment)).toEqual(payment);
    expect((await till.lookUp(payment)).payment).toEqual(payment);
  }

  test("when the gateway's own commit fails", async () => {
    const payment = await newCachedPayment();
    await cluster.sql(`
      CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
      CREATE CONSTRAINT TRIGGER fail_at_commit AFTER UPDATE ON payments INITIALLY DEFERRED
        FOR EACH ROW WHEN (NEW.transaction_no = '${payment.transactionNo}') EXECUTE FUNCTION fail()`);
    const { body } = await wallet.approve(payment).expect(503).expect('retry-after', /^\d+$/);
    expect(body.responseCode).toBe('5030');
    await expectUnchanged(payment);

    await cluster.sql('DROP TRIGGER fail_at_commit ON payments');
    expect((await wallet.approve(payment)).body.outcome).toBe('applied');
  });

  test("when it is an operator's open transaction", async () => {
    const payment = await newCachedPayment();
    await withConnection(cluster.databaseUrl, async (psql) => {
      await psql.query('BEGIN');
      await psql.query(
        "UPDATE payments SET status = 'DECLINED', stage = 'CLOSED' WHERE transaction_no = $1",
        [payment.transactionNo],
      );
      await expectUnchanged(payment);
      await psql.query('ROLLBACK');
    });
    await expectUnchanged(payment);
  });
});

test('a node whose Redis is down is ready, and answers from the ledger', async () => {
  const node = await cluster.addNode({ REDIS_URL: `redis://127.0.0.1:${await freePort()}` });
  await node.http.get('/readyz').expect(200);
  const cutOff = new HttpTill(node, terminal);
  const payment = await cutOff.newPayment();
  await wallet.via(node).approve(payment).expect(200);
  expect((await cutOff.lookUp(payment)).code).toBe('0000');
  expect(await polls(node, { source: 'ledger' })).toBe(1);
  expect(await node.metric('tillgate_cache_breaker_open')).toBe(1);
  await node.stop();
});

test('2,000 polls that hit cause no ledger statement of their own', async () => {
  // PostgreSQL's own log is the witness, rather than the gateway's count.
  const postgres = await startPostgres({ settings: { log_statement: 'all', fsync: 'off' } });
  onCleanUp(() => postgres.stop());
  await migrate(postgres.url);
  const watched = await startCluster({ databaseUrl: postgres.url });
  const { terminal } = await watched.enrol();
  const http = new HttpTill(watched.node, terminal);
  const tcp = await TcpTerminal.signedOn(watched.node, terminal);
  const payment = await http.newPayment();
  const log = () => fs.readFileSync(path.join(postgres.folder, 'server.log'), 'latin1');
  expect(log()).toContain(payment.transactionNo);

  // Rounds in which a starved node fell back to the ledger do not count.
  const ROUND = 50;
  let [hits, seconds, written] = [0, 0, ''];
  while (hits < 2000) {
    const before = await polls(watched.node, { source: 'cache' });
    const [startMs, offset] = [performance.now(), log().length];
    for (let n = 0; n < ROUND; n++) {
      expect((await (n % 2 ? http : tcp).lookUp(payment)).code).toBe('1000');
    }
    if ((await polls(watched.node, { source: 'cache' })) - before < ROUND) continue;
    hits += ROUND;
    written += log().slice(offset);
    seconds += (performance.now() - startMs) / 1000;
  }

  // What is left is background work, which goes by the clock and not by the polls.
  const statements = written.match(/LOG: {2}(statement|execute)/g) ?? [];
  expect(statements.length).toBeLessThan(20 + 30 * seconds);
});
