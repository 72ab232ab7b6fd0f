// One caller's trouble must not become everyone's.
const { once } = require('node:events');
const net = require('node:net');
const { HttpTill, TcpTerminal, startCluster, waitFor, withConnection } = require('../support');

let cluster, shop, till;

beforeAll(async () => {
  cluster = await startCluster();
  shop = await cluster.enrol();
  till = new HttpTill(cluster.node, shop.terminal);
});

test('requests for a locked payment hold one connection, and other approvals go on', async () => {
  const [locked, other] = [await till.newPayment(), await till.newPayment()];
  await withConnection(cluster.databaseUrl, async (operator) => {
    await operator.query('BEGIN');
    await operator.query('SELECT FROM payments WHERE transaction_no = $1 FOR UPDATE', [
      locked.transactionNo,
    ]);
    const finals = Promise.all(Array.from({ length: 20 }, () => till.confirm(locked)));
    const waiting = await waitFor(async () => {
      const rows = await cluster.sql(
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
      );
      return rows.length || false;
    });
    expect(waiting).toBe(1);
    expect((await shop.wallet.approve(other).expect(200)).body.outcome).toBe('applied');
    expect(new Set((await finals).map(({ code }) => code))).toEqual(new Set(['5030']));
  });
});

test('a run of refused sign-ons shares its reads of the directory', async () => {
  const connection = await TcpTerminal.connect(cluster.node, { ...shop.terminal, key: 'wrong' });
  const reads = () =>
    cluster.node.metric('tillgate_ledger_statements_total', { pool: 'directory' });
  const before = await reads();
  const frames = Array.from({ length: 100 }, () => connection.frame('SO', { key: 'wrong' }));
  connection.socket.write(Buffer.concat(frames));
  const replies = await Promise.all(frames.map(() => connection.readReply()));
  expect(new Set(replies.map(({ code }) => code))).toEqual(new Set(['4010']));
  expect((await reads()) - before).toBeLessThan(20);
});

test('a byte-order mark or a wrong charset label loses no request', async () => {
  const { body: payment } = await till
    .request('post', '/payments')
    .set('Content-Type', 'application/json; charset=ISO-8859-1')
    .send('{"orderNo":"latin","amount":500}')
    .expect(201);
  const { transactionNo } = payment;
  const event = JSON.stringify({ type: 'approved', transactionNo, approvalNo: '1', amount: 500 });
  expect((await shop.wallet.send(`\uFEFF${event}`).expect(200)).body.outcome).toBe('applied');
});

test("a channel's refused event is logged with its cause", async () => {
  await shop.wallet.approve(await till.newPayment(), { approvalNo: 'no spaces' }).expect(400);
  await waitFor(() =>
    expect(cluster.node.logs).toContainEqual(
      expect.objectContaining({
        channelId: shop.wallet.channelId,
        detail: expect.stringContaining('approvalNo'),
      }),
    ),
  );
});

test('a status set in SQL gets its stage, and a terminal cannot change hands', async () => {
  const payment = await till.newPayment();
  await cluster.sql("UPDATE payments SET status = 'APPROVED' WHERE transaction_no = $1", [
    payment.transactionNo,
  ]);
  expect((await till.confirm(payment)).payment).toMatchObject({ stage: 'CONFIRMED' });

  const { merchantId } = await cluster.addMerchant();
  await expect(cluster.sql('UPDATE terminals SET merchant_id = $1', [merchantId])).rejects.toThrow(
    'cannot move',
  );
});

test('a node serves on when the reader of its log has gone', async () => {
  const node = await cluster.addNode();
  node.child.stdout.destroy();
  for (let line = 0; line < 2; line++) {
    const socket = net.connect(node.tcpPort, '127.0.0.1').resume().end('abcd');
    await once(socket, 'close');
  }
  await node.http.get('/healthz').expect(200);
});
