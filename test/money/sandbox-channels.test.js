const { HttpTill, newId, startSandbox, waitFor } = require('../support');

let node, till, manualTill;
const admin = (method, target, body) =>
  node.adminHttp[method](`/admin/v1${target}`).auth(node.adminKey, { type: 'bearer' }).send(body);

beforeAll(async () => {
  node = await startSandbox({ TILLGATE_PAYMENT_TTL_SECONDS: '6', TILLGATE_RATE_LIMIT: '100000' });
  till = new HttpTill(node, { posId: 'POS-0001', key: node.terminalKey });
  await admin('post', '/merchants', { merchantId: 'm', name: 'M', channels: ['manual'] });
  const { body } = await admin('post', '/merchants/m/terminals', { posId: 'M-1' }).expect(201);
  manualTill = new HttpTill(node, body);
});

const play = ({ transactionNo }, event, { key } = till) =>
  node.http
    .post(`/sandbox/payments/${transactionNo}/events`)
    .auth(key, { type: 'bearer' })
    .send(event);
const approval = ({ amount }) => ({ type: 'approved', approvalNo: newId('N'), amount });

/** A payment's statuses, then its channel's events and its orders. */
async function storyOf({ transactionNo }) {
  const { events } = (await admin('get', `/payments/${transactionNo}`).expect(200)).body;
  const told = (kind, tell) => events.filter((event) => event.kind === kind).map(tell);
  return [
    ...told('change', ({ status }) => status),
    ...told('channelEvent', ({ type, outcome }) => `${type}:${outcome}`),
    ...told('order', ({ state }) => `order:${state}`),
  ].join(' ');
}
const ends = (payment, story) => waitFor(async () => expect(await storyOf(payment)).toBe(story));

test("`sandbox` follows the amount's last two digits, and `manual` does nothing", async () => {
  const stories = [
    [manualTill, 1000, 'PENDING EXPIRED'],
    [till, 1000, 'PENDING APPROVED approved:applied'],
    [till, 1001, 'PENDING DECLINED declined:applied'],
    [till, 1002, 'PENDING EXPIRED'],
    [till, 1003, 'PENDING APPROVED REVERSED approved:applied reversed:applied'],
    [till, 1004, 'PENDING EXPIRED approved:reversing reversed:applied order:SUCCEEDED'],
  ];
  const payments = await Promise.all(stories.map(([pos, amount]) => pos.newPayment({ amount })));
  for (const [index, payment] of payments.entries()) await ends(payment, stories[index][2]);
});

test('`sandbox` carries out refunds and net cancels, and `manual` leaves them open', async () => {
  const sell = async (pos) => {
    const payment = await pos.newPayment({ amount: 1002 });
    await play(payment, approval(payment), pos).expect(200);
    return payment;
  };
  const [open, refunded, cancelled] = [await sell(manualTill), await sell(till), await sell(till)];
  const refund = { refundNo: 'R1', amount: 1002 };
  await manualTill.refund(open, refund);
  await till.refund(refunded, refund);
  await till.cancel(cancelled);

  const wholeRefund = 'PENDING APPROVED REFUNDED approved:applied refunded:applied order:SUCCEEDED';
  await ends(refunded, wholeRefund);
  await ends(
    cancelled,
    wholeRefund.replace('REFUNDED', 'REVERSED').replace('refunded', 'reversed'),
  );
  await ends(open, 'PENDING APPROVED approved:applied order:PENDING');
  await play(open, { type: 'refunded', refundNo: 'R1' }, manualTill).expect(200);
  await ends(open, wholeRefund);
});

test('`expired` expires a pending payment now', async () => {
  const payment = await till.newPayment({ amount: 1002 });
  const merchant = { key: node.merchantKey };
  const expire = async () => (await play(payment, { type: 'expired' }, merchant).expect(200)).body;
  expect(await expire()).toMatchObject({ outcome: 'applied', payment: { status: 'EXPIRED' } });
  expect((await expire()).outcome).toBe('ignored');
  expect((await till.lookUp(payment)).code).toBe('2002');
  expect((await play(payment, approval(payment))).body.outcome).toBe('reversing');
});

test("playing the wallet needs a whole event, and the key of the payment's POS", async () => {
  const payment = await manualTill.newPayment();
  await play(payment, approval(payment), { key: 'wrong' }).expect(401);
  await play(payment, approval(payment), till).expect(404);
  await play(payment, approval(payment), { key: node.merchantKey }).expect(404);
  await play(payment, { type: 'scanned', channelId: 'sandbox' }, manualTill).expect(404);
  const { body } = await play(payment, { type: 'approved', amount: 1 }, manualTill).expect(400);
  expect(body.detail).toContain('approvalNo');
  expect(await storyOf(payment)).toBe('PENDING');
});
