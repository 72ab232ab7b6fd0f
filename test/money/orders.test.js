// Orders on their way to channels.
const { Webhook } = require('standardwebhooks');
const { HttpTill, newCertificate, startCluster, startOrderDesk, waitFor } = require('../support');

let cluster, trusted;
beforeAll(async () => {
  trusted = newCertificate();
  cluster = await startCluster({ redis: false, env: { NODE_EXTRA_CA_CERTS: trusted.certFile } });
});

const hang = () => {};

async function openShop(answer, { where = cluster, certificate } = {}) {
  const desk = await startOrderDesk(answer, certificate);
  const { wallet, terminal } = await where.enrol({ channel: { notifyUrl: desk.notifyUrl } });
  const till = new HttpTill(where.node, terminal);
  async function sell() {
    const payment = await till.newPayment();
    await wallet.approve(payment).expect(200);
    return payment;
  }
  async function sellAndCancel() {
    const payment = await sell();
    expect((await till.cancel(payment)).code).toBe('2004');
    return payment;
  }
  return { desk, wallet, till, sell, sellAndCancel };
}

async function ordersOf({ transactionNo }) {
  const { body } = await cluster.admin('get', `/payments/${transactionNo}`).expect(200);
  return body.events.filter(({ kind }) => kind === 'order');
}
const acceptanceOf = (payment) =>
  waitFor(async () => (await ordersOf(payment)).find((order) => order.acceptedAt) ?? false);

test('each cause queues one signed order, which stays open until its result', async () => {
  const { desk, wallet, till, sell, sellAndCancel } = await openShop();
  const [cancelled, refunded] = [await sellAndCancel(), await sell()];
  for (const status of [202, 200]) {
    await till.cancel(cancelled);
    await wallet.approve(refunded, { approvalNo: 'second', amount: 7 }).expect(200);
    const refund = { refundNo: 'R1', amount: 500 };
    const answer = await till.refund(refunded, refund);
    expect([answer.status, answer.body]).toEqual([status, { ...refund, state: 'PENDING' }]);
  }

  await waitFor(() => desk.received.length === 3);
  const webhook = new Webhook(wallet.secret);
  const order = (type, { transactionNo }, fields) => ({ type, transactionNo, ...fields });
  expect(desk.received.map(({ body, headers }) => webhook.verify(body, headers))).toEqual(
    expect.arrayContaining([
      order('reversal.requested', cancelled, { approvalNo: '30018842', amount: 12000 }),
      order('reversal.requested', refunded, { approvalNo: 'second', amount: 7 }),
      order('refund.requested', refunded, { approvalNo: '30018842', refundNo: 'R1', amount: 500 }),
    ]),
  );
  expect(await ordersOf(refunded)).toHaveLength(2);
  expect(await acceptanceOf(cancelled)).toMatchObject({ state: 'PENDING', attempts: 1 });
  await wallet.report('reversed', cancelled, { approvalNo: '30018842' }).expect(200);
  expect(await ordersOf(cancelled)).toMatchObject([{ state: 'SUCCEEDED' }]);
});

test('a cancel whose order cannot be queued changes nothing', async () => {
  const { till, sell } = await openShop();
  const payment = await sell();
  const rule = `CHECK (transaction_no <> '${payment.transactionNo}')`;
  await cluster.sql(`ALTER TABLE channel_orders ADD ${rule}`);
  expect((await till.cancel(payment)).status).toBeGreaterThanOrEqual(500);
  expect((await till.lookUp(payment)).code).toBe('0000');
});

test('an order goes over https to a certificate that the node trusts', async () => {
  const { desk, wallet, sellAndCancel } = await openShop(undefined, { certificate: trusted });
  const payment = await sellAndCancel();
  await acceptanceOf(payment);
  const [{ body, headers }] = desk.about(payment);
  expect(new Webhook(wallet.secret).verify(body, headers).type).toBe('reversal.requested');
});

test('an order is kept from a certificate that is unknown or for another name', async () => {
  const unknown = await openShop(undefined, { certificate: newCertificate() });
  const misnamed = await openShop(undefined, { certificate: trusted });
  const notifyUrl = misnamed.desk.notifyUrl.replace('127.0.0.1', 'localhost');
  await cluster.admin('patch', `/channels/${misnamed.wallet.channelId}`, { notifyUrl }).expect(200);

  for (const [{ desk, sellAndCancel }, cause] of [
    [unknown, /self.signed/],
    [misnamed, /does not match/],
  ]) {
    const payment = await sellAndCancel();
    const kept = { state: 'PENDING', acceptedAt: null, lastError: expect.stringMatching(cause) };
    await waitFor(async () => expect(await ordersOf(payment)).toMatchObject([kept]));
    expect(desk.received).toEqual([]);
  }
});

test("a channel that never answers does not hold up another's orders", async () => {
  const [slow, quick] = [await openShop(hang), await openShop()];
  await Promise.all(Array.from({ length: 40 }, slow.sellAndCancel));
  await waitFor(() => slow.desk.received.length === 32);

  await quick.desk.awaitOrders(await quick.sellAndCancel());
  // Had it waited for a place, one of these would have timed out first.
  const text = 'SELECT FROM channel_orders WHERE channel_id = $1 AND last_error IS NOT NULL';
  expect(await cluster.sql(text, [slow.wallet.channelId])).toEqual([]);
  expect(slow.desk.received).toHaveLength(32);
});

test('an order that its channel is slow to answer is not sent twice meanwhile', async () => {
  const { desk, sellAndCancel } = await openShop(hang);
  const payment = await sellAndCancel();
  await desk.awaitOrders(payment);
  const text = 'SELECT due_at, attempts FROM channel_orders WHERE transaction_no = $1';
  const lease = async () => (await cluster.sql(text, [payment.transactionNo]))[0];
  const first = await lease();
  await waitFor(async () => (await lease()).due_at > first.due_at);
  expect((await lease()).attempts).toBe(1);
});

// These mostly wait for a retry or a lease, so they wait together.
test.concurrent('a refusal and a redirect are retried under one id, signed afresh', async () => {
  const { desk, wallet, sellAndCancel } = await openShop((response, count) => {
    response.writeHead([500, 307, 204][count - 1], { Location: '/elsewhere' }).end();
  });
  const payment = await sellAndCancel();
  const { id } = await acceptanceOf(payment);

  expect(desk.received).toMatchObject(Array(3).fill({ id, path: '/orders' }));
  for (const { body, headers } of desk.received) new Webhook(wallet.secret).verify(body, headers);
  const [first, , third] = desk.received.map(({ headers }) => Number(headers['webhook-timestamp']));
  expect(third - first).toBeGreaterThanOrEqual(2);
});

test.concurrent('an order follows a new notifyUrl, signed for both rotating secrets', async () => {
  const { desk, wallet, sellAndCancel } = await openShop((response) => response.destroy());
  const payment = await sellAndCancel();
  await desk.awaitOrders(payment);
  const moved = await startOrderDesk();
  const path = `/channels/${wallet.channelId}`;
  const rotated = await cluster.admin('post', `${path}/rotate`, { overlapSeconds: 600 });
  await cluster.admin('patch', path, { notifyUrl: moved.notifyUrl, disabled: true }).expect(200);

  const [{ body, headers, order }] = await moved.awaitOrders(payment);
  for (const secret of [wallet.secret, rotated.body.secret]) {
    expect(new Webhook(secret).verify(body, headers)).toEqual(order);
  }
});

test.concurrent.each(['SIGKILL', 'SIGTERM'])('another node takes over after %s', async (signal) => {
  const pair = await startCluster({ redis: false });
  const answerSecond = (response, count) => count > 1 && response.end();
  const { desk, sellAndCancel } = await openShop(answerSecond, { where: pair });
  const payment = await sellAndCancel();
  await desk.awaitOrders(payment);
  await Promise.all([pair.node.stop(signal), pair.addNode()]);

  const text = "SELECT FROM channel_orders WHERE due_at > now() + interval '9 seconds'";
  expect(await pair.sql(text)).toEqual([]);
  const [first, second] = await desk.awaitOrders(payment, 2);
  expect(second).toMatchObject({ id: first.id, body: first.body });
});
