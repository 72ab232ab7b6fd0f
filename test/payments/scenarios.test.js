// One table of scenarios, run through both adapters with the same expectations.
const { PROTOCOLS, UNKNOWN_PAYMENT, newId, startCluster, waitFor } = require('../support');
const { OVERDUE_SCENARIOS, SCENARIOS, issued } = require('./scenario-table');

const event = async (request) => (await request.expect(200)).body;
const STEPS = {
  'create again': ({ till, order }) => till.create(order),
  'create with another amount': ({ till, order }) => till.create({ ...order, amount: 500 }),
  'create with another description': ({ till, order }) =>
    till.create({ ...order, description: 'Tea' }),
  'create with no amount': ({ till }) => till.create({ amount: 0 }),
  'create with a bad order number': ({ till }) => till.create({ orderNo: '-1' }),
  poll: ({ till, payment }) => till.lookUp(payment),
  'poll by order': ({ till, order }) => till.lookUpOrder(order.orderNo),
  'poll an unknown payment': ({ till }) => till.lookUp(UNKNOWN_PAYMENT),
  'poll an unknown order': ({ till }) => till.lookUpOrder('never-sold'),
  'poll a short number': ({ till }) => till.lookUp({ transactionNo: '123' }),
  final: ({ till, payment }) => till.confirm(payment),
  'final an unknown payment': ({ till }) => till.confirm(UNKNOWN_PAYMENT),
  scan: ({ wallet, payment }) => event(wallet.report('scanned', payment)),
  authorize: ({ wallet, payment }) => event(wallet.report('authorizing', payment)),
  decline: ({ wallet, payment }) => event(wallet.report('declined', payment)),
  approve: ({ wallet, payment }) => event(wallet.approve(payment)),
  'approve another amount': ({ wallet, payment }) =>
    event(wallet.approve(payment, { amount: 1, approvalNo: 'other' })),
  'approve a second time': ({ wallet, payment }) =>
    event(wallet.approve(payment, { approvalNo: 'second' })),
  reverse: ({ wallet, payment }, approvalNo = '30018842') =>
    event(wallet.report('reversed', payment, { approvalNo })),
  cancel: ({ till, payment }) => till.cancel(payment),
  'cancel by order': ({ till, order }) => till.cancelOrder(order.orderNo),
  'cancel an unknown payment': ({ till }) => till.cancel(UNKNOWN_PAYMENT),
  'cancel the next order': ({ till, order }) => till.cancelOrder(`${order.orderNo}-next`),
  'create the next order': ({ till, order }) => till.create({ orderNo: `${order.orderNo}-next` }),
  'poll the next order': ({ till, order }) => till.lookUpOrder(`${order.orderNo}-next`),
  refund: ({ till, payment }, refundNo, amount) => till.refund(payment, { refundNo, amount }),
  'refund an unknown payment': ({ till }) =>
    till.refund(UNKNOWN_PAYMENT, { refundNo: 'R1', amount: 1 }),
  'refund succeeds': ({ wallet, payment }, refundNo) =>
    event(wallet.report('refunded', payment, { refundNo })),
  'refund fails': ({ wallet, payment }, refundNo) =>
    event(wallet.report('refund_failed', payment, { refundNo })),
  wait: ({ till, payment }, after, wait) => till.wait(payment, { after, wait }),
  'wait for an unknown payment': ({ till }) => till.wait(UNKNOWN_PAYMENT, { after: 1, wait: 60 }),
};

describe.each([
  ['with Redis', {}],
  ['with no Redis', false],
])('%s', (_, redis) => {
  let cluster, hastyNode, terminal, wallet;
  beforeAll(async () => {
    cluster = await startCluster({ redis });
    hastyNode = await cluster.addNode({ TILLGATE_PAYMENT_TTL_SECONDS: '1' });
    ({ terminal, wallet } = await cluster.enrol());
  });

  const deadlineHasPassed = async ({ transactionNo }) => {
    const text = 'SELECT expires_at < now() AS passed FROM payments WHERE transaction_no = $1';
    return (await cluster.sql(text, [transactionNo]))[0].passed;
  };

  describe.each(PROTOCOLS)('over %s', (_, connect) => {
    async function begin(node) {
      const till = await connect(node, terminal);
      const order = { orderNo: newId('A'), amount: 12000, description: '아메리카노 2잔' };
      const created = await till.create(order);
      expect(created).toMatchObject(issued);
      return { till, wallet, order, payment: created.payment };
    }

    async function play(sale, steps) {
      for (const row of steps) {
        const [name, ...values] = row.slice(0, -1);
        const step = [name, ...values].join(' ');
        const answer = await STEPS[name](sale, ...values);
        expect({ step, ...answer }).toMatchObject({ step, ...row.at(-1) });
        if (answer.payment) expect(answer.payment.transactionNo).toBe(sale.payment.transactionNo);
      }
    }

    test.each(Object.entries(SCENARIOS))('%s', async (_, steps) => {
      await play(await begin(cluster.node), steps);
    });

    describe('past the deadline', () => {
      const sales = {};
      beforeAll(async () => {
        for (const name of Object.keys(OVERDUE_SCENARIOS)) sales[name] = await begin(hastyNode);
      });

      test.each(Object.entries(OVERDUE_SCENARIOS))('%s', async (name, steps) => {
        await waitFor(() => deadlineHasPassed(sales[name].payment), { intervalMs: 10 });
        await play(sales[name], steps);
      });
    });
  });
});
