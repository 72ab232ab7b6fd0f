// Prepared statements belong to a session, which a pooler in transaction mode does not keep.
const { startPgBouncer } = require('../../scripts/servers');
const {
  HttpTill,
  createDatabase,
  migrate,
  onCleanUp,
  query,
  startCluster,
  waitFor,
} = require('../support');

async function sellAndRefund(till, wallet) {
  const payment = await till.newPayment();
  await wallet.approve(payment).expect(200);
  expect((await till.confirm(payment)).payment.stage).toBe('CONFIRMED');
  expect((await till.refund(payment, { refundNo: 'R1', amount: 12000 })).status).toBe(202);
  await wallet.report('refunded', payment, { refundNo: 'R1' }).expect(200);
  expect((await till.lookUp(payment)).code).toBe('2005');
}

test('payments work through PgBouncer in transaction mode, and leave nothing in it', async () => {
  const pooler = await startPgBouncer(await createDatabase({ migrated: false }), { poolSize: 1 });
  onCleanUp(() => pooler.stop());
  await migrate(pooler.url);
  const cluster = await startCluster({ databaseUrl: pooler.url });
  const { wallet, terminal } = await cluster.enrol();
  const till = new HttpTill(cluster.node, terminal);
  await Promise.all(Array.from({ length: 4 }, () => sellAndRefund(till, wallet)));

  expect(await query(pooler.url, 'SELECT name FROM pg_prepared_statements')).toEqual([]);
  expect(await query(pooler.url, 'SHOW enable_seqscan')).toEqual([{ enable_seqscan: 'on' }]);
});

test("a running node gets over a change to a column's type", async () => {
  const cluster = await startCluster({ redis: false });
  const { wallet, terminal } = await cluster.enrol();
  const till = new HttpTill(cluster.node, terminal);
  await sellAndRefund(till, wallet);

  await cluster.sql('ALTER TABLE channel_events ALTER refund_no TYPE varchar(40)');
  const payment = await till.newPayment();
  const statuses = new Set();
  await waitFor(async () => statuses.add((await wallet.approve(payment)).status).has(200));
  expect([...statuses]).toEqual([503, 200]);
});
