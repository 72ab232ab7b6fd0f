const fs = require('node:fs');
const path = require('node:path');
const { startRedis } = require('../../scripts/servers');
const {
  HttpTill,
  TcpTerminal,
  onCleanUp,
  runTillgate,
  startTillgate,
  temporaryFolder,
  waitFor,
} = require('../support');

// One sandbox's files serve every test, since making an embedded database takes seconds.
let folder, keys, terminal, node;
const start = async (env) => {
  node = await startTillgate('sandbox', { TILLGATE_DATA_DIR: folder, ...env });
};
beforeAll(async () => {
  folder = path.join(temporaryFolder(), 'my sandbox');
  await start();
  keys = JSON.parse(fs.readFileSync(path.join(folder, 'keys.json'), 'utf8'));
  terminal = { posId: 'POS-0001', key: keys.terminalKey };
});

const till = () => new HttpTill(node, terminal);
const approvalOf = (payment) => waitFor(async () => (await till().lookUp(payment)).code === '0000');

test('it prints its keys, a request to paste, and that it is not for real money', async () => {
  await waitFor(() => {
    const output = node.stdout + node.stderr;
    for (const key of Object.values(keys)) expect(output).toContain(key);
    expect(output).toContain(`:${node.httpPort}/v1/pos/POS-0001/payments`);
    expect(output).toMatch(/real money/i);
  });
});

test('only their owner can read the keys', () => {
  expect(fs.statSync(path.join(folder, 'keys.json')).mode & 0o077).toBe(0);
});

test("the merchant's reports work on the embedded database", async () => {
  const { transactionNo } = await till().newPayment({ amount: 1002 });
  const read = (report) =>
    node.http.get(`/v1/merchants/demo/${report}`).auth(keys.merchantKey, { type: 'bearer' });
  for (const list of ['payments?sort=newest', 'payments?sort=amount', 'payments.csv?']) {
    expect((await read(`${list}&from=2020-01-01`).expect(200)).text).toContain(transactionNo);
  }
  for (const report of ['totals', 'terminals', 'refunds']) await read(report).expect(200);
});

test('a payment is approved by itself, seen over both protocols, and confirmed', async () => {
  const tcp = await TcpTerminal.signedOn(node, terminal);
  const payment = await till().newPayment();
  expect(payment.status).toBe('PENDING');
  await approvalOf(payment);
  const { approvalNo } = (await tcp.lookUp(payment)).payment;
  expect((await till().confirm(payment)).payment).toMatchObject({
    stage: 'CONFIRMED',
    channel: 'sandbox',
    approvalNo,
  });
});

test('a second sandbox on the same files is refused', async () => {
  const { status, stderr } = await runTillgate(['sandbox'], { TILLGATE_DATA_DIR: folder });
  expect(stderr).toMatch(/^.+\n$/);
  expect(status).toBe(2);
  await till().newPayment();
});

/** Resolves to how the old process ended. */
async function expectToSurvive(signal, env) {
  const payment = await till().newPayment();
  const ending = await node.stop(signal);
  await start(env);

  await approvalOf(payment);
  const asMerchant = new HttpTill(node, { ...terminal, key: keys.merchantKey });
  expect((await asMerchant.lookUpOrder(payment.orderNo)).code).toBe('0000');
  await node.adminHttp
    .patch('/admin/v1/merchants/demo')
    .auth(keys.adminKey, { type: 'bearer' })
    .send({ name: 'Renamed' })
    .expect(200);
  return ending;
}

test('its data and keys survive SIGKILL', async () => {
  expect(await expectToSurvive('SIGKILL')).toBe('SIGKILL');
});

test('they survive SIGTERM too, and it uses Redis when REDIS_URL is set', async () => {
  const redis = await startRedis();
  onCleanUp(() => redis.stop());
  expect(await expectToSurvive('SIGTERM', { REDIS_URL: redis.url })).toBe(0);

  const payment = await till().newPayment();
  await waitFor(async () => {
    await till().lookUp(payment);
    return (await node.metric('tillgate_polls_total', { source: 'cache' })) > 0;
  });
  await approvalOf(payment);
});
