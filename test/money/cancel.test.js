// What the scenario table cannot say: races, the passing of an hour, and other parties.
const { HttpTill, PROTOCOLS, TcpTerminal, newId, startCluster } = require('../support');

let cluster, wallet, rival, merchant, terminal, till, other, payment;
beforeAll(async () => {
  cluster = await startCluster({ nodes: 2 });
  [wallet, rival] = [await cluster.addChannel(), await cluster.addChannel()];
  merchant = await cluster.addMerchant({ channels: [wallet.channelId, rival.channelId] });
  terminal = await cluster.addTerminal(merchant);
  [till, other] = cluster.nodes.map((node) => new HttpTill(node, terminal));
});
beforeEach(async () => {
  payment = await till.newPayment();
  await wallet.approve(payment).expect(200);
});

const onBothNodes = (count, ask) =>
  Promise.all(Array.from({ length: count }, (_, index) => ask(index % 2 ? till : other, index)));
const statusesOf = (answers) => answers.map(({ status }) => status).sort();

test('a cancel that races its creation never leaves the order payable', async () => {
  await onBothNodes(30, async (creator) => {
    const orderNo = newId('A');
    const answers = await Promise.all([creator.create({ orderNo }), other.cancelOrder(orderNo)]);
    const codes = [...answers, await till.lookUpOrder(orderNo)].map(({ code }) => code);
    expect(['1000 2003 2003', '4090 4042 4042']).toContain(codes.join(' '));
  });
});

test('a bar holds for an hour, on its own terminal only', async () => {
  await till.cancelOrder('barred');
  const neighbour = new HttpTill(cluster.node, await cluster.addTerminal(merchant));
  await neighbour.newPayment({ orderNo: 'barred' });
  const age = (minutes) =>
    cluster.sql(
      'UPDATE order_numbers SET held_until = held_until - $1::interval WHERE transaction_no IS NULL',
      [`${minutes} minutes`],
    );
  await age(59);
  expect((await till.create({ orderNo: 'barred' })).code).toBe('4090');
  await age(2);
  await till.newPayment({ orderNo: 'barred' });
});

test.each(PROTOCOLS)(
  'over %s, an orderNo is free an hour after its deadline',
  async (_, connect) => {
    const pos = await connect(cluster.node, terminal);
    const { orderNo, transactionNo, expiresAt } = payment;
    const held = 'SELECT held_until FROM order_numbers WHERE transaction_no = $1';
    expect(await cluster.sql(held, [transactionNo])).toEqual([
      { held_until: new Date(Date.parse(expiresAt) + 3_600_000) },
    ]);
    const lapse = 'UPDATE order_numbers SET held_until = now() WHERE order_no = $1';
    await cluster.sql(lapse, [orderNo]);

    expect((await pos.lookUpOrder(orderNo)).code).toBe('4042');
    const next = await pos.create({ orderNo, amount: 500 });
    expect(next).toMatchObject({ code: '1000', payment: { amount: 500 } });
    await cluster.sql(lapse, [orderNo]);
    expect((await pos.cancelOrder(orderNo)).code).toBe('4042');
    expect((await pos.lookUp(next.payment)).code).toBe('1000');
    expect((await pos.lookUp(payment)).code).toBe('0000');
  },
);

test.each([
  [59, '2004'],
  [61, '4090'],
])('a cancel %i minutes after the approval gets %s', async (minutes, code) => {
  const text = 'UPDATE payments SET approved_at = now() - $2::interval WHERE transaction_no = $1';
  await cluster.sql(text, [payment.transactionNo, `${minutes} minutes`]);
  expect((await till.cancel(payment)).code).toBe(code);
});

test('a retried request neither charges nor refunds twice', async () => {
  const order = { orderNo: newId('A') };
  const creations = await onBothNodes(4, (pos) => pos.create(order));
  expect(statusesOf(creations)).toEqual([200, 200, 200, 201]);
  expect(new Set(creations.map(({ body }) => body.transactionNo)).size).toBe(1);

  const refunds = await onBothNodes(4, (pos) => pos.refund(payment, { refundNo: 'R', amount: 1 }));
  expect(statusesOf(refunds)).toEqual([200, 200, 200, 202]);
});

test('simultaneous refunds never exceed the amount', async () => {
  const answers = await onBothNodes(6, (pos, index) =>
    pos.refund(payment, { refundNo: `R${index}`, amount: 5000 }),
  );
  expect(statusesOf(answers)).toEqual([202, 202, 409, 409, 409, 409]);
});

test("no other terminal or channel can touch a payment's money", async () => {
  const neighbour = new HttpTill(cluster.node, await cluster.addTerminal(merchant));
  const refund = { refundNo: 'R1', amount: 1 };
  expect((await neighbour.cancel(payment)).code).toBe('4042');
  expect((await neighbour.refund(payment, refund)).code).toBe('4042');
  await till.refund(payment, refund);
  await rival.report('refunded', payment, refund).expect(404);
  await wallet.report('refunded', payment, { refundNo: 'R2' }).expect(404);
  await rival.report('reversed', payment, { approvalNo: '30018842' }).expect(200);
  expect((await till.lookUp(payment)).payment).toMatchObject({ statusVersion: 2 });
});

test('a channel that is delisted and disabled finishes old business and gets no new', async () => {
  const shop = await cluster.enrol();
  const pos = new HttpTill(cluster.node, shop.terminal);
  const sale = await pos.newPayment();
  await cluster
    .admin('patch', `/channels/${shop.wallet.channelId}`, { disabled: true })
    .expect(200);
  await shop.wallet.approve(await pos.newPayment()).expect(404);
  await cluster
    .admin('patch', `/merchants/${shop.merchant.merchantId}`, { channels: [] })
    .expect(200);

  await shop.wallet.approve(sale).expect(200);
  await pos.refund(sale, { refundNo: 'R1', amount: 12000 });
  await shop.wallet.report('refunded', sale, { refundNo: 'R1' }).expect(200);
  expect((await pos.lookUp(sale)).code).toBe('2005');
});

test('PX takes exactly one of its two fields', async () => {
  const tcp = await TcpTerminal.signedOn(cluster.node, terminal);
  const { transactionNo, orderNo } = payment;
  expect((await tcp.ask('PX', { transactionNo, orderNo })).code).toBe('4000');
  expect((await tcp.ask('PX', {})).code).toBe('4000');
  expect((await tcp.lookUp(payment)).code).toBe('0000');
});

test('a terminal known only by its network may wait, but not cancel or refund', async () => {
  const legacy = await cluster.addTerminal(merchant, { networks: ['127.0.0.1'] });
  const sale = await new HttpTill(cluster.node, legacy).newPayment();
  const tcp = await TcpTerminal.connect(cluster.node, legacy);
  expect((await tcp.cancel(sale)).code).toBe('4010');
  expect((await tcp.refund(sale, { refundNo: 'R1', amount: 1 })).code).toBe('4010');
  expect((await tcp.wait(sale, { after: 0, wait: 1 })).code).toBe('1000');
});

test('a live gateway has no route for playing the wallet', async () => {
  await cluster.node.http
    .post(`/sandbox/payments/${payment.transactionNo}/events`)
    .auth(terminal.key, { type: 'bearer' })
    .send({ type: 'reversed', approvalNo: '30018842' })
    .expect(404);
});
