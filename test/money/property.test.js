// Random, repeated, reordered and simultaneous steps against two nodes, beside the model.
const fc = require('fast-check');
const { HttpTill, TcpTerminal, startCluster, startOrderDesk, waitFor } = require('../support');
const { chunksOf } = require('../../src/runtime/chunks');
const { explanations, keyOf, newSale } = require('./model');

const AMOUNT = 900;
const CHANNELS = ['first', 'second'];
const RUNS = { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 120) };
const STORIES_PER_TEST = 20;
const STORIES_AT_ONCE = 4;

const mostly = (usual, rare) => fc.constantFrom(usual, usual, usual, rare);
const node = fc.constantFrom(0, 1);
const approvalNo = mostly('A1', 'A2');
const refundNo = fc.constantFrom('R1', 'R1', 'R2', 'R3');
const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), node, ...fields }),
});
const event = (weight, type, fields) =>
  step(weight, type, { channel: mostly(...CHANNELS), ...fields });
const request = (weight, type, fields) => step(weight, type, { tcp: fc.boolean(), ...fields });

const APPROVAL = event(6, 'approved', { approvalNo, amount: mostly(AMOUNT, 1) });
const anyStep = fc.oneof(
  APPROVAL,
  event(1, 'scanned'),
  event(1, 'authorizing'),
  event(1, 'declined'),
  event(2, 'reversed', { approvalNo }),
  event(6, 'refunded', { refundNo }),
  event(3, 'refund_failed', { refundNo }),
  request(1, 'create'),
  request(2, 'final'),
  request(2, 'cancel', { byOrder: fc.boolean() }),
  request(8, 'refund', { refundNo, amount: fc.constantFrom(300, 600, AMOUNT) }),
  step(1, 'expire'),
);
/** Rounds of simultaneous steps. Half begin with an approval, or few would reach a refund. */
const story = fc
  .tuple(
    fc.array(APPROVAL.arbitrary, { maxLength: 1 }),
    fc.array(fc.array(anyStep, { minLength: 1, maxLength: 4 }), { minLength: 4, maxLength: 8 }),
  )
  .map(([opening, rounds]) => [opening, ...rounds]);

/** Random stories reach a refund's rarer ends only if their races fall right. These always do. */
const REFUND_STORIES = ['refunded', 'refund_failed'].map((result) => {
  const refund = { type: 'refund', node: 0, tcp: false, refundNo: 'R1', amount: AMOUNT };
  const reported = { node: 1, channel: CHANNELS[0] };
  return [
    [{ ...reported, type: 'approved', approvalNo: 'A1', amount: AMOUNT }],
    [refund],
    [{ ...reported, type: result, refundNo: 'R1' }],
    [refund],
  ];
});

let cluster, desk, wallets, tills;
beforeAll(async () => {
  [cluster, desk] = await Promise.all([startCluster({ nodes: 2 }), startOrderDesk()]);
  wallets = {};
  for (const channelId of CHANNELS) {
    wallets[channelId] = await cluster.addChannel({ channelId, notifyUrl: desk.notifyUrl });
  }
  const terminal = await cluster.addTerminal(await cluster.addMerchant({ channels: CHANNELS }));
  tills = await Promise.all(
    cluster.nodes.map(async (node) => ({
      http: new HttpTill(node, terminal),
      tcp: await TcpTerminal.signedOn(node, terminal),
    })),
  );
});

async function perform(payment, { type, node, tcp, byOrder, channel, ...fields }) {
  const { transactionNo, orderNo } = payment;
  if (channel) {
    const { body } = await wallets[channel].via(cluster.nodes[node]).report(type, payment, fields);
    return body.outcome ?? body.responseCode;
  }
  if (type === 'expire') {
    const text =
      "UPDATE payments SET status = 'EXPIRED' WHERE transaction_no = $1 AND status = 'PENDING'";
    return cluster.sql(text, [transactionNo]).then(() => 'done');
  }
  const till = tills[node][tcp ? 'tcp' : 'http'];
  const { code, refund } = await {
    create: () => till.create({ orderNo, amount: AMOUNT }),
    final: () => till.confirm(payment),
    cancel: () => (byOrder ? till.cancelOrder(orderNo) : till.cancel(payment)),
    refund: () => till.refund(payment, fields),
  }[type]();
  return refund?.state ?? code;
}

/** A payment's orders, as sorted lines. */
const linesOf = (orders) =>
  orders.map((o) => `${o.refundNo ?? o.approval} ${o.amount} ${o.state}`).sort();
const expectedOrders = ({ reversalOrders, reversed, refunds }) =>
  linesOf([
    ...[...reversalOrders].map(([approval, amount]) => {
      return { approval, amount, state: reversed.has(approval) ? 'SUCCEEDED' : 'PENDING' };
    }),
    ...[...refunds].map(([refundNo, refund]) => ({ refundNo, ...refund })),
  ]);

/** Holds whatever the model says, as it rests only on what was sent and what is stored. */
function expectNoMoneyLost(steps, payment, orders) {
  const reported = (type) => steps.filter((one) => one.type === type).map(keyOf);
  const kept = ['APPROVED', 'REFUNDED'].includes(payment.status) ? keyOf(payment) : undefined;
  for (const approval of reported('approved')) {
    const { length } = orders.filter((order) => !order.refundNo && order.approval === approval);
    if (approval === kept) expect(length).toBe(0);
    else if (reported('reversed').includes(approval)) expect(length).toBeLessThanOrEqual(1);
    else expect(length).toBe(1);
  }
  const refunds = orders.filter((order) => order.refundNo && order.state !== 'FAILED');
  expect(refunds.reduce((sum, { amount }) => sum + amount, 0)).toBeLessThanOrEqual(AMOUNT);
}

const seen = new Set();
const openOrderIds = [];

async function play(rounds) {
  const payment = await tills[0].http.newPayment({ amount: AMOUNT });
  let sales = [newSale(AMOUNT)];
  for (const round of rounds) {
    const answered = await Promise.all(
      round.map(async (one) => ({ ...one, answer: await perform(payment, one) })),
    );
    const possible = sales.flatMap((sale) => explanations(sale, answered));
    if (possible.length === 0) throw new Error(`No order explains ${JSON.stringify(answered)}`);
    sales = [...new Map(possible.map((sale) => [fc.stringify(sale), sale])).values()];
    for (const { answer } of answered) seen.add(answer);
  }

  const { body } = await cluster.admin('get', `/payments/${payment.transactionNo}`).expect(200);
  const orders = body.events
    .filter(({ kind }) => kind === 'order')
    .map((order) => ({ ...order, approval: `${order.channelId}/${order.approvalNo}` }));
  expectNoMoneyLost(rounds.flat(), body, orders);
  expect(sales.map((sale) => [{ ...body, ...sale.payment }, expectedOrders(sale)])).toContainEqual([
    body,
    linesOf(orders),
  ]);
  seen.add(body.status);
  openOrderIds.push(...orders.filter(({ state }) => state === 'PENDING').map(({ id }) => id));
}

describe('every answer fits the model, and every approval is kept or given back once', () => {
  // In parts, so that no number of RUNS outlasts a test's time-out.
  const all = [...fc.sample(story, RUNS), ...REFUND_STORIES];
  const parts = chunksOf(all, STORIES_PER_TEST).map((stories) => [stories]);
  test.each(parts)(`seed ${RUNS.seed}, part %#`, async (stories) => {
    const playOrTell = (rounds) =>
      play(rounds).catch((cause) => {
        throw new Error(`In the story ${JSON.stringify(rounds)}`, { cause });
      });
    for (const some of chunksOf(stories, STORIES_AT_ONCE)) await Promise.all(some.map(playOrTell));
  });

  test('every open order reached its channel, and the stories met every end', async () => {
    await waitFor(() => {
      expect(desk.received.map(({ id }) => id)).toEqual(expect.arrayContaining(openOrderIds));
    });
    const ends = ['APPROVED', 'DECLINED', 'EXPIRED', 'CANCELED', 'REVERSED', 'REFUNDED'];
    const answers = ['reversing', '4042', '4090', '4091', '4092', 'SUCCEEDED', 'FAILED'];
    expect([...seen]).toEqual(expect.arrayContaining([...ends, ...answers]));
  });
});
