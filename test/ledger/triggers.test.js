// What the database itself guarantees, even against SQL typed by an operator.
const { HttpTill, startCluster, waitFor } = require('../support');

let cluster, wallet, till, payment;
beforeAll(async () => {
  cluster = await startCluster();
  const enrolled = await cluster.enrol();
  wallet = enrolled.wallet;
  till = new HttpTill(cluster.node, enrolled.terminal);
});
beforeEach(async () => {
  payment = await till.newPayment();
});

const onPayment = (statement, rest = '') =>
  cluster.sql(`${statement} WHERE transaction_no = $1 ${rest}`, [payment.transactionNo]);
const history = async () =>
  (await onPayment('SELECT status_version, status, stage FROM payment_events', 'ORDER BY 1')).map(
    (row) => Object.values(row).join(' '),
  );

test('every change is in payment_events, and a repeat or refusal is not', async () => {
  await till.confirm(payment);
  await wallet.report('scanned', payment).expect(200);
  await wallet.approve(payment).expect(200);
  await wallet.approve(payment).expect(200);
  await till.confirm(payment);
  await till.confirm(payment);
  expect(await history()).toEqual([
    '1 PENDING ISSUED',
    '2 PENDING SCANNED',
    '3 APPROVED APPROVED',
    '4 APPROVED CONFIRMED',
  ]);
  expect(await onPayment('SELECT status, stage, status_version FROM payments')).toEqual([
    { status: 'APPROVED', stage: 'CONFIRMED', status_version: 4 },
  ]);
});

test.each([
  ["status = 'DECLINED', stage = 'CLOSED'", { status: 'DECLINED', responseCode: '2001' }],
  ["stage = 'SCANNED', status_version = 1", { stage: 'SCANNED' }],
  ['amount = 7', { amount: 7 }],
  ['refunded_amount = 7', { refundedAmount: 7 }],
  ["approval_no = 'typed'", { approvalNo: 'typed' }],
])('SET %s raises the version, is recorded, and reaches polls', async (assignment, change) => {
  await till.lookUp(payment);
  await onPayment(`UPDATE payments SET ${assignment}`);
  expect(await history()).toHaveLength(2);
  await waitFor(async () =>
    expect((await till.lookUp(payment)).payment).toMatchObject({ ...change, statusVersion: 2 }),
  );
});

test.each(['status = status', "description = 'Tea'", 'status_version = 99'])(
  'SET %s is no change to the snapshot',
  async (assignment) => {
    await onPayment(`UPDATE payments SET ${assignment}`);
    expect(await history()).toEqual(['1 PENDING ISSUED']);
    expect(await onPayment('SELECT status_version FROM payments')).toEqual([{ status_version: 1 }]);
  },
);

test.each([
  "UPDATE payments SET transaction_no = '00000000000000000001'",
  "UPDATE payments SET pos_id = 'other'",
  "UPDATE payments SET expires_at = expires_at + interval '1 second'",
  'DELETE FROM payments',
  "UPDATE payment_events SET status = 'APPROVED'",
  'DELETE FROM payment_events',
])('%s is refused', async (statement) => {
  await expect(onPayment(statement)).rejects.toThrow(/cannot/);
  expect(await history()).toEqual(['1 PENDING ISSUED']);
});

test.each(['payments', 'payment_events'])('TRUNCATE %s is refused', async (table) => {
  await expect(cluster.sql(`TRUNCATE ${table} CASCADE`)).rejects.toThrow(/cannot/);
});

test('a status outside the state table is refused', async () => {
  await expect(onPayment("UPDATE payments SET status = 'PAID'")).rejects.toThrow(/check/);
});
