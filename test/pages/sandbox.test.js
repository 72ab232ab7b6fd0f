const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const jsQR = require('jsqr');
const { PNG } = require('pngjs');
const { locate } = require('../../scripts/programs');
const { HttpTill, TcpTerminal, query, startSandbox, waitFor } = require('../support');
const browser = require('./browser');

const { PHONE, button, clipboardOf, openPage, overflowOf, region, shows, useByKeyboard } = browser;

let node;
beforeAll(async () => {
  node = await startSandbox();
});
afterEach(browser.closePages);

const playgroundTill = async () => (await node.http.post('/sandbox/till').expect(200)).body;
const ordersOf = ({ transaction_no }) =>
  query(node.databaseUrl, 'SELECT state FROM channel_orders WHERE transaction_no = $1', [
    transaction_no,
  ]);

async function newestPayment() {
  const sql = 'SELECT * FROM payments ORDER BY created_at DESC LIMIT 1';
  return (await query(node.databaseUrl, sql))[0];
}

async function charge(page, amount = '12,000') {
  await page.getByLabel('Amount (KRW)').fill(amount);
  await page.keyboard.press('Enter');
  await page.getByRole('img', { name: 'QR code' }).waitFor();
}

async function scan(page) {
  const { data, width, height } = PNG.sync.read(await page.screenshot());
  return jsQR(new Uint8ClampedArray(data), width, height)?.data;
}

test('at phone width and by keyboard alone, a payment is taken, confirmed and refunded', async () => {
  const page = await openPage(node.httpPort, '/sandbox', PHONE);
  const till = region(page, 'Till');
  await useByKeyboard(page, button(page, 'Show the QR code'));
  await useByKeyboard(page, button(page, 'Approve'));
  await useByKeyboard(page, button(page, 'Confirm'));
  await shows(till, 'Paid and confirmed');
  expect(await newestPayment()).toMatchObject({ amount: '12000', stage: 'CONFIRMED' });
  expect(await overflowOf(page)).toBe(0);

  await page.getByLabel('Amount to refund').fill('12001');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), 'over the 12000 that is left');
  await shows(region(page, 'Over TCP'), /^4092$/);

  await page.getByLabel('Amount to refund').fill('2,000');
  await page.keyboard.press('Enter');
  await useByKeyboard(page, button(page, 'Pay it back'));
  await shows(till, '₩2,000 refunded');
  await useByKeyboard(page, button(page, 'Refund'));
  await useByKeyboard(page, button(page, 'Pay it back'));
  await shows(till, 'Refunded in full');
  expect(await newestPayment()).toMatchObject({ status: 'REFUNDED', refunded_amount: '12000' });
});

test("a decoder reads the payment's payload from a screenshot, wide or narrow", async () => {
  const page = await openPage(node.httpPort, '/sandbox');
  await charge(page, '999,999,999,999');
  const { order_no: orderNo, transaction_no: transactionNo } = await newestPayment();
  const till = new HttpTill(node, await playgroundTill());
  const { qr } = await till.create({ orderNo, amount: 999_999_999_999 });
  expect(qr).toContain(`0520${transactionNo}`);

  expect(await scan(page)).toBe(qr);
  await page.setViewportSize(PHONE);
  expect(await scan(page)).toBe(qr);
});

test('what is copied is a request that works, and the fields make up the frames', async () => {
  const page = await openPage(node.httpPort, '/sandbox');
  await charge(page);
  await shows(region(page, 'Steps'), 'Look up');
  const { transaction_no: number } = await newestPayment();

  await button(page, 'Copy the frame').click();
  const frame = await clipboardOf(page);
  expect(frame).toBe(`0044PL000002PLAYGROUND      ${number}`);
  const cellsOf = (name) => page.getByRole('table', { name }).getByRole('cell').allTextContents();
  // prettier-ignore
  expect(await cellsOf('Request fields')).toEqual([
    'length', '4', '0044',
    'type', '2', 'PL',
    'seq', '6', '000002',
    'posId', '16', 'PLAYGROUND······',
    'transactionNo', '20', number,
  ]);
  const shownReply = (await cellsOf('Reply fields')).filter((_, index) => index % 3 === 2);

  await button(page, 'Copy as a command').click();
  const [printf, netcat] = (await clipboardOf(page)).split(' | ');
  expect(netcat).toBe(`nc -w 1 127.0.0.1 ${node.tcpPort}`);
  const run = async (command) => (await promisify(execFile)('sh', ['-c', command])).stdout;
  const tcp = await TcpTerminal.connect(node, {});
  tcp.socket.write(await run(printf));
  expect((await tcp.readReply()).code).toBe('0000');
  expect(String(await tcp.readFrame())).toBe(shownReply.join('').replaceAll('·', ' '));

  await page.getByRole('button', { name: /Create/ }).click();
  await shows(region(page, 'Over HTTP'), 'HTTP/1.1 201 Created');
  await button(page, 'Copy as curl').click();
  const curl = (await clipboardOf(page)).replace(/^curl/, `'${locate('curl')}' --noproxy '*'`);
  expect(JSON.parse(await run(curl))).toMatchObject({ transactionNo: number, amount: 12000 });
});

test('a payment can be declined, ignored, cancelled, or cancelled once paid', async () => {
  const page = await openPage(node.httpPort, '/sandbox');
  for (const [status, ...presses] of [
    ['DECLINED', 'Decline'],
    ['EXPIRED', 'Ignore', 'Skip to the deadline'],
    ['CANCELED', 'Cancel'],
    ['REVERSED', 'Approve'],
  ]) {
    await charge(page);
    for (const name of presses) await button(page, name).click();
    if (status === 'REVERSED') {
      await shows(region(page, 'Till'), 'APPROVED');
      await button(page, 'Cancel').click();
      await shows(region(page, 'Steps'), 'Return the money');
      expect(await ordersOf(await newestPayment())).toEqual([{ state: 'SUCCEEDED' }]);
    }
    await shows(region(page, 'Till').getByRole('status'), status);
    expect((await newestPayment()).status).toBe(status);
    await button(page, 'New sale').click();
  }
});

test('the till says when the gateway is away, and carries on when it is back', async () => {
  const page = await openPage(node.httpPort, '/sandbox');
  await charge(page);
  await page.context().setOffline(true);
  await shows(page.getByRole('alert'), 'The gateway is not answering. The till keeps asking.');
  await page.context().setOffline(false);
  await button(page, 'Approve').click();
  await shows(region(page, 'Till'), 'APPROVED');
  await waitFor(async () => (await page.getByRole('alert').count()) === 0);
});

test("the page's key is good for its own till alone, and frames need a terminal's key", async () => {
  const { key } = await playgroundTill();
  expect((await new HttpTill(node, { posId: 'POS-0001', key }).create()).code).toBe('4041');

  const send = (bearer, body) =>
    node.http.post('/sandbox/frames').auth(bearer, { type: 'bearer' }).send(body);
  await send('wrong', { type: 'PL', values: {} }).expect(401);
  await send(node.merchantKey, { type: 'PL', values: {} }).expect(401);
  const { body } = await send(key, { type: 'PL', values: { posId: 'POS-0001' } }).expect(400);
  expect(body.detail).toContain('posId');
});

test('the page gets a new key after its own was rotated away', async () => {
  const old = await playgroundTill();
  await node.adminHttp
    .post('/admin/v1/terminals/PLAYGROUND/rotate')
    .auth(node.adminKey, { type: 'bearer' })
    .send({ overlapSeconds: 0 })
    .expect(200);
  expect((await new HttpTill(node, old).create()).status).toBe(401);
  expect((await new HttpTill(node, await playgroundTill()).create()).status).toBe(201);
});

test("the page never hands out a key to another merchant's terminal of the same id", async () => {
  const other = await startSandbox();
  await other.adminHttp
    .post('/admin/v1/merchants/demo/terminals')
    .auth(other.adminKey, { type: 'bearer' })
    .send({ posId: 'PLAYGROUND' })
    .expect(201);
  const page = await openPage(other.httpPort, '/sandbox');
  await shows(page.getByRole('alert'), "The terminal PLAYGROUND is another merchant's.");
});

test('/docs takes a payment with a key that is typed in, and fits a phone', async () => {
  const page = await openPage(node.httpPort, '/docs');
  await page.locator('button.authorize').click();
  await page.locator('.modal-ux input').first().fill(node.terminalKey);
  await page.keyboard.press('Enter');
  await page.locator('.close-modal').click();
  await useByKeyboard(page, page.locator('#operations-POS-createPayment button').first());
  await page.locator('button.execute').click();
  await shows(page.locator('.live-responses-table'), /^201$/);
  expect(await newestPayment()).toMatchObject({ pos_id: 'POS-0001', order_no: 'A-1042' });
  await page.setViewportSize(PHONE);
  expect(await overflowOf(page)).toBe(0);
});
