const { HttpTill, TcpTerminal, newId, startCluster, waitFor } = require('../support');
const browser = require('./browser');

const { PHONE, button, clipboardOf, openPage, overflowOf, region, shows, useByKeyboard } = browser;
const MARKUP = '<img src=x onerror=alert(1)> "커피" & </b>';

let cluster, shop, till;
beforeAll(async () => {
  cluster = await startCluster();
  shop = await cluster.enrol({ merchant: { name: MARKUP }, terminal: { name: 'W'.repeat(100) } });
  till = new HttpTill(cluster.node, shop.terminal);
});
afterEach(browser.closePages);

async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}

async function signedIn(place = '', viewport) {
  const page = await openPage(cluster.node.adminPort, `/#/${place}`, viewport);
  await type(page, 'Admin key', cluster.adminKey);
  await button(page, 'Sign out').waitFor();
  return page;
}

const search = (page, text) => type(page, 'Transaction, order or approval number', text);
const factOf = (page, name) => page.locator(`dt:text-is("${name}") + dd`).textContent();

test('it asks for the admin key, and forgets it on signing out', async () => {
  const page = await openPage(cluster.node.adminPort, '/#/attention');
  await type(page, 'Admin key', shop.merchant.key);
  await shows(page.getByRole('alert'), 'The admin key is missing or wrong.');
  await type(page, 'Admin key', ` ${cluster.adminKey} `);
  await shows(page, 'Nothing needs attention.');
  await page.reload();
  await button(page, 'Sign out').click();
  await page.getByLabel('Admin key').waitFor();
  expect(await page.evaluate('sessionStorage.length + localStorage.length')).toBe(0);
});

test('support finds a payment by any of its numbers, and sees what the till was told', async () => {
  const payment = await till.newPayment({ description: MARKUP });
  await till.lookUp(payment);
  await shop.wallet.approve(payment, { approvalNo: '55510001' }).expect(200);
  const page = await signedIn('', PHONE);
  const spaced = payment.transactionNo.replace(/\d{4}/g, '$& ');
  for (const number of [spaced, payment.orderNo, '５５５１０００１']) {
    await search(page, 'no-such-number');
    await shows(page, 'No payment has “no-such-number”');
    await search(page, number);
    await shows(page, 'Paid. The till has not been told');
    expect(await factOf(page, 'Transaction')).toBe(payment.transactionNo);
  }
  expect(await factOf(page, 'Description')).toBe(MARKUP);
  expect(await overflowOf(page)).toBe(0);

  await till.lookUp(payment);
  await shows(page, 'Paid. The till was told.');
  expect(await factOf(page, 'Polls')).toBe('2');
  expect(await region(page, 'Timeline').locator('b').allTextContents()).toEqual([
    'Created',
    `${shop.wallet.channelId} reported “approved”`,
    'Now APPROVED',
    'The till was told',
  ]);
});

test('an order number finds its payments on every terminal, however old', async () => {
  const orderNo = newId('A');
  const other = new HttpTill(cluster.node, await cluster.addTerminal(shop.merchant));
  const payments = [await till.newPayment({ orderNo }), await other.newPayment({ orderNo })];
  await cluster.sql(
    `SET session_replication_role = replica;
     UPDATE payments SET created_at = created_at - interval '40 days'
     WHERE transaction_no = '${payments[0].transactionNo}'`,
  );
  const page = await signedIn(`search?q=${orderNo}`);
  await shows(page, `2 payments for “${orderNo}”`);
  await useByKeyboard(page, page.getByRole('link', { name: payments[0].transactionNo }));
  await shows(page, 'Not paid yet.');
});

test('a refused approval is found, explained, and resolved from the attention queue', async () => {
  const payment = await till.newPayment();
  await till.cancel(payment);
  await shop.wallet.approve(payment, { approvalNo: '55510002' }).expect(200);
  await cluster.sql("UPDATE channel_orders SET created_at = now() - interval '601 s'");
  const page = await signedIn('search?q=55510002', PHONE);
  await shows(page, `${shop.wallet.channelId} still has to return ₩12,000 to the customer.`);

  await page.getByRole('link', { name: 'Attention' }).click();
  await useByKeyboard(page, button(page, 'Resolve'));
  expect(await overflowOf(page)).toBe(0);
  await page.keyboard.press('ArrowDown');
  await type(page, 'Note', MARKUP);
  await shows(page, 'Nothing needs attention.');
  expect(await cluster.sql('SELECT state FROM channel_orders')).toEqual([{ state: 'SUCCEEDED' }]);

  await search(page, payment.transactionNo);
  await shows(page, 'has returned ₩12,000 to the customer.');
  await shows(region(page, 'Timeline'), MARKUP);
});

test('entries are made, rotated and disabled, and each key is shown once', async () => {
  const page = await signedIn('channels');
  const dialog = page.getByRole('dialog');
  async function submit(opener, fields) {
    await opener.click();
    for (const [label, text] of Object.entries(fields)) {
      await dialog.getByLabel(label, { exact: true }).fill(text);
    }
    await dialog.locator('button.primary').click();
  }
  async function takeSecret() {
    await dialog.getByRole('button', { name: /^Copy/ }).click();
    const secret = await clipboardOf(page);
    await button(dialog, 'Done').click();
    await dialog.waitFor({ state: 'detached' });
    expect(await page.content()).not.toContain(secret);
    return secret;
  }

  const channel = { 'Channel id': 'pay', Name: 'Pay', 'Notify URL': 'http://127.0.0.1:1/' };
  await submit(button(page, 'New channel'), channel);
  expect(await takeSecret()).toMatch(/^whsec_/);

  await page.getByRole('link', { name: 'Merchants' }).click();
  await shows(page.getByRole('table'), MARKUP);
  const merchant = { 'Merchant id': 'cafe', Name: '카페', Channels: 'py', 'QR city': 'BUSAN' };
  await submit(button(page, 'New merchant'), merchant);
  await shows(dialog.getByRole('alert'), 'channels lists py, which does not exist.');
  await type(page, 'Channels', 'pay');
  await takeSecret();
  const { body } = await cluster.admin('get', '/merchants/cafe').expect(200);
  expect(body).toMatchObject({ name: '카페', channels: ['pay'], qr: { city: 'BUSAN' } });

  await page.getByRole('row', { name: /cafe/ }).getByRole('link').click();
  await shows(page, 'No terminals yet.');
  await submit(button(page, 'New terminal'), { 'Terminal id': 'CAFE-1' });
  const statusWith = async (key) =>
    (await new HttpTill(cluster.node, { posId: 'CAFE-1', key }).create()).status;
  const first = await takeSecret();
  expect(await statusWith(first)).toBe(201);

  await button(page, 'Rotate key').click();
  await dialog.getByRole('combobox').selectOption('now');
  await button(dialog, 'Rotate').click();
  const second = await takeSecret();
  expect([await statusWith(first), await statusWith(second)]).toEqual([401, 201]);

  await button(page, 'Edit').click();
  await dialog.getByLabel('Disabled').check();
  await button(dialog, 'Save').click();
  await shows(page.getByRole('table'), 'Disabled');
  expect(await statusWith(second)).toBe(401);
});

test('a long list is paged and filtered, and a failure can be retried', async () => {
  const merchant = await cluster.addMerchant();
  const posIds = Array.from({ length: 21 }, (_, index) => `LANE-${index + 10}`);
  await Promise.all(posIds.map((posId) => cluster.addTerminal(merchant, { posId })));
  const page = await signedIn(`terminals?merchantId=${merchant.merchantId}`, PHONE);
  await shows(page, 'LANE-29');

  await page.context().setOffline(true);
  await button(page, 'Next').click();
  await shows(page.getByRole('alert'), 'The gateway is not answering.');
  await page.context().setOffline(false);
  await button(page, 'Try again').click();
  await shows(page, 'LANE-30');
  await button(page, 'Previous').click();
  await shows(page, 'LANE-10');

  await page.getByRole('link', { name: 'Terminals' }).click();
  await page.getByRole('heading', { name: /^terminals$/ }).waitFor();
  await type(page, 'Filter terminals', 'www');
  await shows(page, 'W'.repeat(100));
  expect(await page.locator('tbody tr').count()).toBe(1);
  expect(await overflowOf(page)).toBe(0);
});

test('pages forbid all but their own files, and a live gateway has no playground', async () => {
  const { http, adminHttp } = cluster.node;
  for (const { headers } of [await adminHttp.get('/'), await http.get('/docs')]) {
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|http/);
  }
  await http.get('/').expect(404);
  await http.get('/sandbox').expect(404);
  await http.post('/sandbox/till').expect(404);
  await http.post('/sandbox/frames').expect(404);
  expect((await http.get('/openapi.json').expect(200)).text).not.toMatch(/"\/(sandbox|admin)/);

  const page = await openPage(cluster.node.adminPort, '/docs');
  await shows(page, 'Give a terminal a new key');
});

test("the charts follow this node's polls, and say when Redis has gone", async () => {
  const payment = await till.newPayment();
  const tcp = await TcpTerminal.signedOn(cluster.node, shop.terminal);
  const page = await signedIn('', PHONE);
  await shows(page, `Only the node at 127.0.0.1:${cluster.node.adminPort}`);
  const figuresOf = async (title) =>
    (await region(page, title).locator('dd').allTextContents()).map(parseFloat);
  const whilePolling = (check) => waitFor(() => tcp.lookUp(payment).then(check));

  await whilePolling(async () => {
    expect(await figuresOf('Polls a second')).toEqual([0, expect.any(Number)]);
    for (const title of ['Polls a second', 'Hit ratio', 'Poll latency', 'Cache lag']) {
      expect((await figuresOf(title)).at(-1)).toBeGreaterThan(0);
    }
  });
  await shows(region(page, 'Pools'), /\d of 10/);
  expect(await overflowOf(page)).toBe(0);

  await cluster.redisServer.kill();
  await whilePolling(async () => expect(await figuresOf('Hit ratio')).toEqual([0]));
  await shows(page.getByRole('status'), 'PostgreSQL answers every poll.');
});
