const { HttpTill, UNKNOWN_PAYMENT, startCluster } = require('../support');

let cluster, till;
beforeAll(async () => {
  cluster = await startCluster();
  till = new HttpTill(cluster.node, (await cluster.enrol()).terminal);
});

function expectProblem(response, status, responseCode, detail = '') {
  expect(response.body).toMatchObject({
    status,
    responseCode,
    title: expect.any(String),
    detail: expect.stringContaining(detail),
  });
  expect(response.status).toBe(status);
  expect(response.headers['content-type']).toMatch(/^application\/problem\+json/);
}

const post = (body) => till.request('post', '/payments').type('json').send(body);

describe('a malformed create changes nothing', () => {
  afterEach(async () => expect(await cluster.sql('SELECT * FROM payments')).toEqual([]));

  test.each([
    ['orderNo', undefined],
    ['orderNo', ''],
    ['orderNo', 1042],
    ['orderNo', '.hidden'],
    ['orderNo', 'A 1'],
    ['orderNo', 'A-1\n'],
    ['orderNo', '주문1'],
    ['orderNo', 'A'.repeat(33)],
    ['amount', undefined],
    ['amount', null],
    ['amount', 0],
    ['amount', -1],
    ['amount', 12.5],
    ['amount', '12000'],
    ['amount', 1_000_000_000_000],
    ['description', 7],
    ['description', 'a\0b'],
  ])('%s of %j', async (field, value) => {
    expectProblem(await till.create({ [field]: value }), 400, '4000', field);
  });

  test.each(['', '{"orderNo":', '[]', 'null', '"text"'])('a body of %j', async (body) => {
    expectProblem(await post(body), 400, '4000');
  });

  test('a body nested 30,000 deep', async () => {
    expectProblem(await post('['.repeat(30_000) + ']'.repeat(30_000)), 400, '4000');
  });

  test('a body over 64 KiB', async () => {
    expectProblem(await post('{"orderNo":"A","amount":1}'.padEnd(65_537)), 413, '4000');
  });
});

test('a body of 64 KiB is read', async () => {
  await post('{"orderNo":"padded","amount":1}'.padEnd(65_536)).expect(201);
});

test.each([
  ['get', '/payments/123', 'transactionNo'],
  ['get', `/payments/${'x'.repeat(20)}`, 'transactionNo'],
  ['post', '/payments/123/final', 'transactionNo'],
  ['get', '/orders/a%00b', 'orderNo'],
  ['get', '/orders/%E0%A4', ''],
])('%s %s gets 4000', async (method, path, field) => {
  expectProblem(await till.request(method, path), 400, '4000', field);
});

test('refusals are problem documents with the documented statuses', async () => {
  const payment = await till.newPayment();
  expectProblem(await till.lookUp(UNKNOWN_PAYMENT), 404, '4042');
  expectProblem(await till.create({ orderNo: payment.orderNo, amount: 1 }), 409, '4091');
  const early = await till.confirm(payment);
  expectProblem(early, 409, '4090');
  expect(early.body.payment).toEqual(payment);
});

test('a poll is JSON that no proxy may keep', async () => {
  const { headers } = await till.lookUp(await till.newPayment());
  expect(headers['content-type']).toMatch(/^application\/json/);
  expect(headers['cache-control']).toContain('no-store');
});

test('health checks need no key on either port', async () => {
  for (const path of ['/healthz', '/readyz']) {
    await cluster.node.http.get(path).expect(200);
    await cluster.node.adminHttp.get(path).expect(200);
  }
});

test('a live POS port has no metrics, administration or sandbox', async () => {
  const { node, adminKey } = cluster;
  await node.http.get('/metrics').expect(404);
  await node.http.get('/sandbox').expect(404);
  await node.http.post('/admin/v1/merchants').auth(adminKey, { type: 'bearer' }).expect(404);
  await node.http
    .post(`/sandbox/payments/${(await till.newPayment()).transactionNo}/events`)
    .auth(till.key, { type: 'bearer' })
    .send({ type: 'scanned' })
    .expect(404);
});
