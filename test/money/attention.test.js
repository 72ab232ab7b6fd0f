const { randomUUID } = require('node:crypto');
const { HttpTill, startCluster, waitFor } = require('../support');

let cluster, wallet, till, payment;
beforeAll(async () => {
  cluster = await startCluster();
  const shop = await cluster.enrol();
  wallet = shop.wallet;
  till = new HttpTill(cluster.node, shop.terminal);
});
beforeEach(async () => {
  payment = await till.newPayment();
  await wallet.approve(payment).expect(200);
});

const list = async (query = 'limit=100') =>
  (await cluster.admin('get', `/attention?${query}`).expect(200)).body;
const items = async () =>
  (await list()).items.filter((item) => item.transactionNo === payment.transactionNo);
const resolve = ({ id }, body) => cluster.admin('post', `/attention/${id}/resolve`, body);
const history = async () =>
  (await cluster.admin('get', `/payments/${payment.transactionNo}`).expect(200)).body.events;
const refund = (refundNo = 'R1', amount = 12000) => till.refund(payment, { refundNo, amount });

async function overdueItems() {
  await cluster.sql(
    "UPDATE channel_orders SET created_at = now() - interval '601 s' WHERE transaction_no = $1",
    [payment.transactionNo],
  );
  return items();
}

test('resolving an overdue refund changes the payment, once, and is in its history', async () => {
  await refund();
  expect(await items()).toEqual([]);
  const [item] = await overdueItems();
  expect(item).toMatchObject({ kind: 'overdueOrder', type: 'refund.requested', refundNo: 'R1' });

  const resolution = { note: '은행 확인', result: 'SUCCEEDED' };
  const { body } = await resolve(item, resolution).expect(200);
  expect((await till.lookUp(payment)).payment).toMatchObject({
    status: 'REFUNDED',
    refundedAmount: 12000,
  });
  await resolve(item, resolution).expect(200, body);
  await resolve(item, { ...resolution, result: 'FAILED' }).expect(409);
  expect(await items()).toEqual([]);
  expect(await history()).toMatchObject([
    // First only because it was backdated.
    { kind: 'order', state: 'SUCCEEDED' },
    { kind: 'change', status: 'PENDING' },
    { kind: 'change', status: 'APPROVED' },
    { kind: 'channelEvent', type: 'approved', outcome: 'applied' },
    { kind: 'resolution', ...resolution },
    { kind: 'change', status: 'REFUNDED' },
  ]);
  await expect(cluster.sql('DELETE FROM resolutions')).rejects.toThrow('cannot be changed');
});

test('TILLGATE_ORDER_OVERDUE_SECONDS says when an order is overdue', async () => {
  const impatient = await cluster.addNode({ TILLGATE_ORDER_OVERDUE_SECONDS: '0' });
  await refund();
  await waitFor(async () => {
    const { body } = await cluster.admin('get', '/attention?limit=100', undefined, impatient);
    expect(body.items.at(-1)).toMatchObject({ transactionNo: payment.transactionNo });
  });
  expect(await items()).toEqual([]);
});

test('an overdue refund never fails by itself, and once failed frees its amount', async () => {
  await refund();
  const [item] = await overdueItems();
  expect((await refund('R2')).code).toBe('4092');
  await resolve(item, { note: 'Never made', result: 'FAILED' }).expect(200);
  expect((await refund()).refund.state).toBe('FAILED');
  expect((await refund('R2')).status).toBe(202);
});

test('an overdue reversal says why it is stuck, and cannot be resolved as failed', async () => {
  await till.cancel(payment);
  await waitFor(async () => expect((await overdueItems())[0].lastError).toMatch(/ECONNREFUSED/));
  const [item] = await items();
  await resolve(item, { note: 'Gave up', result: 'FAILED' }).expect(409);
  await resolve(item, { note: 'Paid by transfer', result: 'SUCCEEDED' }).expect(200);
  expect(await items()).toEqual([]);
});

test('a refused resolution commits the expiry that it shows', async () => {
  const number = "'27010200000000000001'";
  // The trigger keeps the sweep from being the first to find the payment overdue.
  await cluster.sql(`
    CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER keep_from_sweep BEFORE UPDATE ON payments FOR EACH ROW
      WHEN (current_setting('application_name') = 'tillgate-background') EXECUTE FUNCTION skip();
    INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency, channels,
                          created_at, expires_at)
    VALUES (${number}, 'shop', 'POS', 'A', 100, 'KRW', '{}', now(), now())`);
  const [order] = await cluster.sql(
    `INSERT INTO channel_orders (transaction_no, channel_id, approval_no, amount)
     VALUES (${number}, 'bank', '1', 1) RETURNING id`,
  );

  const { body } = await resolve(order, { note: 'Gave up', result: 'FAILED' }).expect(409);
  const stored = await cluster.sql(`SELECT status FROM payments WHERE transaction_no = ${number}`);
  expect([body.payment, ...stored]).toMatchObject([{ status: 'EXPIRED' }, { status: 'EXPIRED' }]);
});

test('a contradiction is flagged once, and resolving it cannot change the result', async () => {
  await refund();
  for (const type of ['refund_failed', 'refund_failed', 'refunded', 'refunded']) {
    await wallet.report(type, payment, { refundNo: 'R1' }).expect(200);
  }
  const flagged = await items();
  expect(flagged).toMatchObject([{ kind: 'contradiction', refundNo: 'R1', state: 'FAILED' }]);
  expect((await history()).at(-1)).toMatchObject({ type: 'refunded', outcome: 'ignored' });

  await resolve(flagged[0], { note: 'It was paid', result: 'SUCCEEDED' }).expect(409);
  await resolve(flagged[0], { note: 'Settled with the bank' }).expect(200);
  expect(await items()).toEqual([]);
  expect((await till.lookUp(payment)).payment.refundedAmount).toBe(0);
});

test('a resolution needs the admin key, an item, a note and a result', async () => {
  await refund();
  const [item] = await overdueItems();
  const good = { note: 'Done', result: 'SUCCEEDED' };
  for (const bad of [{ note: ' ' }, { note: undefined }, { result: undefined }, { result: 'OK' }]) {
    const { body } = await resolve(item, { ...good, ...bad }).expect(400);
    expect(body.detail).toContain(Object.keys(bad)[0]);
  }
  for (const id of ['1', randomUUID()]) await resolve({ id }, good).expect(404);
  await resolve(item, good).unset('Authorization').expect(401);
  expect(await items()).toHaveLength(1);
});

test('pages hold every item once, even those of one instant', async () => {
  for (const refundNo of ['R1', 'R2', 'R3', 'R4', 'R5']) await refund(refundNo, 1);
  expect(await overdueItems()).toHaveLength(5);
  const ids = [];
  for (let query = 'limit=2'; query;) {
    const page = await list(query);
    ids.push(...page.items.map(({ id }) => id));
    query = page.nextCursor && `limit=2&cursor=${page.nextCursor}`;
  }
  expect(ids).toEqual((await list()).items.map(({ id }) => id));
});
