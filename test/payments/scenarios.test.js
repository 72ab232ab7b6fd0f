// One table of scenarios, run through both adapters with the same expectations.
const { PROTOCOLS, UNKNOWN_PAYMENT, newId, startCluster, waitFor } = require('../support');

const state = (code, status, stage, statusVersion, more) => ({
  code,
  payment: { status, stage, statusVersion, amount: 12000, approvalNo: null, ...more },
});
const issued = state('1000', 'PENDING', 'ISSUED', 1);
const pending = (stage, version) => state('1000', 'PENDING', stage, version);
const approved = (stage, version) =>
  state('0000', 'APPROVED', stage, version, { approvalNo: '30018842' });
const declined = state('2001', 'DECLINED', 'CLOSED', 2);
const expired = state('2002', 'EXPIRED', 'CLOSED', 2);
const notAllowed = ({ payment }) => ({ code: '4090', payment });
const refused = (code) => ({ code, payment: undefined });
const [applied, ignored, reversing] = ['applied', 'ignored', 'reversing'].map((outcome) => ({
  outcome,
}));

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
};

// Each scenario starts with a new payment of 12,000.
const SCENARIOS = {
  'a sale passes through every stage': [
    ['poll', issued],
    ['scan', applied],
    ['poll', pending('SCANNED', 2)],
    ['authorize', applied],
    ['poll', pending('AUTHORIZING', 3)],
    ['approve', applied],
    ['poll', approved('APPROVED', 4)],
    ['final', approved('CONFIRMED', 5)],
    ['poll', approved('CONFIRMED', 5)],
  ],
  'an order number finds its payment': [
    ['poll by order', issued],
    ['approve', applied],
    ['poll by order', approved('APPROVED', 2)],
  ],
  'stages may be skipped but never go back': [
    ['authorize', applied],
    ['scan', ignored],
    ['poll', pending('AUTHORIZING', 2)],
    ['approve', applied],
    ['authorize', ignored],
    ['poll', approved('APPROVED', 3)],
  ],
  'repeats change nothing': [
    ['create again', issued],
    ['scan', applied],
    ['scan', ignored],
    ['approve', applied],
    ['approve', ignored],
    ['create again', approved('APPROVED', 3)],
    ['final', approved('CONFIRMED', 4)],
    ['final', approved('CONFIRMED', 4)],
  ],
  'an order number cannot be reused with other content': [
    ['create with another amount', { code: '4091' }],
    ['create with another description', { code: '4091' }],
    ['poll by order', issued],
  ],
  'FINAL needs an approval': [
    ['final', notAllowed(issued)],
    ['poll', issued],
  ],
  'a decline is final': [
    ['decline', applied],
    ['poll', declined],
    ['approve', reversing],
    ['final', notAllowed(declined)],
    ['create again', declined],
  ],
  'a late decline does not undo an approval': [
    ['approve', applied],
    ['decline', ignored],
    ['poll', approved('APPROVED', 2)],
  ],
  'only one approval, of the right amount, is kept': [
    ['approve another amount', reversing],
    ['poll', issued],
    ['approve', applied],
    ['approve a second time', reversing],
    ['poll', approved('APPROVED', 2)],
  ],
  'what does not exist is not found': [
    ['poll an unknown payment', refused('4042')],
    ['poll an unknown order', refused('4042')],
    ['final an unknown payment', refused('4042')],
  ],
  'malformed requests are refused': [
    ['create with no amount', refused('4000')],
    ['create with a bad order number', refused('4000')],
    ['poll a short number', refused('4000')],
  ],
};

// These start with a payment whose deadline has just passed.
const OVERDUE_SCENARIOS = {
  'a poll expires it': [
    ['poll', expired],
    ['poll', expired],
  ],
  'a poll by order expires it': [['poll by order', expired]],
  'FINAL is refused': [['final', notAllowed(expired)]],
  'an approval is sent back': [
    ['approve', reversing],
    ['poll', expired],
  ],
  'a repeated create shows it expired': [['create again', expired]],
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
      for (const [step, expected] of steps) {
        const answer = await STEPS[step](sale);
        expect({ step, ...answer }).toMatchObject({ step, ...expected });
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
