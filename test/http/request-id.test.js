const { HttpTill, UNKNOWN_PAYMENT, startCluster, waitFor } = require('../support');

let cluster, till;

beforeAll(async () => {
  cluster = await startCluster({ redis: false });
  till = new HttpTill(cluster.node, (await cluster.enrol()).terminal);
});

test('each answer has an id of its own', async () => {
  const payment = await till.newPayment();
  const answers = [await till.lookUp(payment), await till.lookUp(payment), await till.create()];
  const ids = answers.map(({ headers }) => headers['x-request-id']);
  expect(new Set(ids.filter(Boolean)).size).toBe(3);
});

test("a refusal's id is in its header and the log", async () => {
  const { headers } = await till.lookUp(UNKNOWN_PAYMENT);
  const requestId = headers['x-request-id'];
  await waitFor(() =>
    expect(cluster.node.logs).toContainEqual(
      expect.objectContaining({ requestId, responseCode: '4042' }),
    ),
  );
});

test("a caller's id is kept if it is plain, and replaced if not", async () => {
  const idFor = async (given) =>
    (await cluster.node.http.get('/healthz').set('X-Request-Id', given)).headers['x-request-id'];
  expect(await idFor('lb-7.42')).toBe('lb-7.42');
  expect(await idFor('<b>')).toMatch(/^[\w-]+$/);
});
