const { HttpTill, UNKNOWN_PAYMENT, Wallet, startCluster } = require('../support');

let cluster, wallet, rival, till, payment, approval;
beforeAll(async () => {
  cluster = await startCluster();
  [wallet, rival] = [await cluster.addChannel(), await cluster.addChannel()];
  const channels = [wallet.channelId, rival.channelId];
  const merchant = await cluster.addMerchant({ name: 'Corner Cafe', channels });
  till = new HttpTill(cluster.node, await cluster.addTerminal(merchant));
});
beforeEach(async () => {
  payment = await till.newPayment();
  const { transactionNo, amount } = payment;
  approval = { type: 'approved', transactionNo, approvalNo: '1', amount };
});

const minutesFromNow = (minutes) => new Date(Date.now() + minutes * 60_000);
const current = async () => (await till.lookUp(payment)).payment;
const outcomeOf = async (request) => (await request.expect(200)).body.outcome;

test("a channel sees only its share of the payment, and the merchant's name", async () => {
  const { body } = await wallet.approve(payment).expect(200);
  const { transactionNo, status, amount, currency, expiresAt, ...rest } = body.payment;
  expect(body.outcome).toBe('applied');
  expect(await current()).toMatchObject({ transactionNo, status, amount, currency, expiresAt });
  expect(Object.values(rest)).toEqual(['Corner Cafe']);
});

test.each([
  ['no signature', () => wallet.send(approval).unset('webhook-signature')],
  ['no id', () => wallet.send(approval).unset('webhook-id')],
  ['another id', () => wallet.send(approval).set('webhook-id', 'msg_other')],
  ['a timestamp that is no number', () => wallet.send(approval).set('webhook-timestamp', 'now')],
  ['a short signature', () => wallet.send(approval).set('webhook-signature', 'v1,AAAA')],
  ["another channel's secret", () => wallet.send(approval, { secret: rival.secret })],
  ['a signature over another body', () => wallet.send(approval, { signedBody: '{}' })],
  ['a signature six minutes old', () => wallet.send(approval, { at: minutesFromNow(-6) })],
  ['a signature six minutes ahead', () => wallet.send(approval, { at: minutesFromNow(6) })],
  [
    'an unknown channel',
    () => new Wallet(cluster.node, { ...wallet, channelId: 'nobody' }).send(approval),
  ],
])('an event with %s gets 4010 and changes nothing', async (_, send) => {
  expect(await send()).toMatchObject({ status: 401, body: { responseCode: '4010' } });
  expect(await current()).toEqual(payment);
});

test('a signature four minutes old is accepted', async () => {
  expect(await outcomeOf(wallet.send(approval, { at: minutesFromNow(-4) }))).toBe('applied');
});

test('the signature covers the bytes as sent', async () => {
  expect(await outcomeOf(wallet.send(`${JSON.stringify(approval, null, 4)}\r\n`))).toBe('applied');
});

test('one good signature among several is enough', async () => {
  const request = wallet.send(approval);
  request.set('webhook-signature', `v1,${'A'.repeat(43)}= ${request.get('webhook-signature')}`);
  expect(await outcomeOf(request)).toBe('applied');
});

test.each([
  ['type', 'paid'],
  ['transactionNo', '123'],
  ['approvalNo', undefined],
  ['approvalNo', 'a b'],
  ['amount', undefined],
  ['amount', '12000'],
])('an approval whose %s is %p gets 4000 naming it', async (field, value) => {
  const { body } = await wallet.send({ ...approval, [field]: value }).expect(400);
  expect(body).toMatchObject({ responseCode: '4000', detail: expect.stringContaining(field) });
  expect(await current()).toEqual(payment);
});

test('a channel that the merchant did not list cannot tell that the payment exists', async () => {
  const stranger = await cluster.addChannel();
  const { body } = await stranger.approve(UNKNOWN_PAYMENT).expect(404);
  expect(body.responseCode).toBe('4042');
  await stranger.approve(payment).expect(404, body);
  expect(await current()).toEqual(payment);
});

test('of two wallets on one code, the first to approve wins', async () => {
  await wallet.report('scanned', payment).expect(200);
  expect(await outcomeOf(rival.approve(payment))).toBe('applied');
  expect(await outcomeOf(wallet.approve(payment))).toBe('reversing');
  expect(await outcomeOf(wallet.approve(payment))).toBe('ignored');
  expect(await current()).toMatchObject({ status: 'APPROVED', channel: rival.channelId });
});

test('a decline leaves the payment open when another wallet has reported', async () => {
  await rival.report('scanned', payment).expect(200);
  expect(await outcomeOf(wallet.report('declined', payment))).toBe('ignored');
  expect(await current()).toMatchObject({ status: 'PENDING', stage: 'SCANNED' });
});
