// What one payment must do, from the documented rules. It shares nothing with the gateway.
const CODES = {
  PENDING: '1000',
  APPROVED: '0000',
  DECLINED: '2001',
  EXPIRED: '2002',
  CANCELED: '2003',
  REVERSED: '2004',
  REFUNDED: '2005',
};
const PENDING_STAGES = ['ISSUED', 'SCANNED', 'AUTHORIZING'];

const newSale = (amount) => ({
  payment: {
    status: 'PENDING',
    stage: 'ISSUED',
    statusVersion: 1,
    amount,
    refundedAmount: 0,
    channel: null,
    approvalNo: null,
  },
  reporters: new Set(),
  // These three are keyed by `channel/approvalNo`. A reversal order holds its amount.
  approvals: new Set(),
  reversed: new Set(),
  reversalOrders: new Map(),
  refunds: new Map(),
});

const keyOf = ({ channel, approvalNo }) => `${channel}/${approvalNo}`;
const is = (sale, status) => sale.payment.status === status;
const codeOf = (sale) => CODES[sale.payment.status];
const isAlone = (sale, channel) => [...sale.reporters].every((other) => other === channel);
const claimed = (sale) =>
  [...sale.refunds.values()].reduce((sum, r) => sum + (r.state === 'FAILED' ? 0 : r.amount), 0);

function change(sale, fields) {
  Object.assign(sale.payment, fields).statusVersion++;
  return 'applied';
}

const close = (sale, status) => change(sale, { status, stage: 'CLOSED' });

const progress = (stage) => (sale) =>
  is(sale, 'PENDING') && PENDING_STAGES.indexOf(sale.payment.stage) < PENDING_STAGES.indexOf(stage)
    ? change(sale, { stage })
    : 'ignored';

const refundResult = (state) => (sale, event) => {
  const refund = sale.refunds.get(event.refundNo);
  if (!refund || event.channel !== sale.payment.channel) return '4042';
  if (refund.state !== 'PENDING') return 'ignored';
  refund.state = state;
  if (state === 'FAILED') return 'applied';
  const refundedAmount = sale.payment.refundedAmount + refund.amount;
  const isWhole = refundedAmount === sale.payment.amount;
  return change(sale, { refundedAmount, ...(isWhole && { status: 'REFUNDED', stage: 'CLOSED' }) });
};

const EVENTS = {
  scanned: progress('SCANNED'),
  authorizing: progress('AUTHORIZING'),
  refunded: refundResult('SUCCEEDED'),
  refund_failed: refundResult('FAILED'),

  declined: (sale, { channel }) =>
    is(sale, 'PENDING') && isAlone(sale, channel) ? close(sale, 'DECLINED') : 'ignored',

  approved(sale, { channel, approvalNo, amount }) {
    const key = keyOf({ channel, approvalNo });
    const isNews = !sale.approvals.has(key) && !sale.reversed.has(key);
    sale.approvals.add(key);
    if (!isNews) return 'ignored';
    if (is(sale, 'PENDING') && amount === sale.payment.amount) {
      return change(sale, { status: 'APPROVED', stage: 'APPROVED', channel, approvalNo });
    }
    sale.reversalOrders.set(key, amount);
    return 'reversing';
  },

  reversed(sale, event) {
    const key = keyOf(event);
    if (sale.reversed.has(key)) return 'ignored';
    sale.reversed.add(key);
    if (sale.reversalOrders.has(key)) return 'applied';
    if (is(sale, 'PENDING') && isAlone(sale, event.channel)) return close(sale, 'REVERSED');
    if (!is(sale, 'APPROVED') || key !== keyOf(sale.payment)) return 'ignored';
    for (const refund of sale.refunds.values()) {
      if (refund.state === 'PENDING') refund.state = 'FAILED';
    }
    return close(sale, 'REVERSED');
  },
};

const REQUESTS = {
  create: codeOf,

  final(sale) {
    if (!is(sale, 'APPROVED')) return '4090';
    if (sale.payment.stage === 'APPROVED') change(sale, { stage: 'CONFIRMED' });
    return '0000';
  },

  cancel(sale) {
    if (is(sale, 'PENDING')) close(sale, 'CANCELED');
    if (sale.payment.stage === 'APPROVED' && claimed(sale) === 0) {
      sale.reversalOrders.set(keyOf(sale.payment), sale.payment.amount);
      close(sale, 'REVERSED');
    }
    return is(sale, 'APPROVED') || is(sale, 'REFUNDED') ? '4090' : codeOf(sale);
  },

  refund(sale, { refundNo, amount }) {
    const earlier = sale.refunds.get(refundNo);
    if (earlier) return earlier.amount === amount ? earlier.state : '4091';
    if (!is(sale, 'APPROVED')) return '4090';
    if (claimed(sale) + amount > sale.payment.amount) return '4092';
    sale.refunds.set(refundNo, { amount, state: 'PENDING' });
    return 'PENDING';
  },

  expire(sale) {
    if (is(sale, 'PENDING')) close(sale, 'EXPIRED');
    return 'done';
  },
};

/** Changes `sale`, and returns the answer in a word: an outcome, a code or a refund's state. */
function apply(sale, step) {
  if (step.type in REQUESTS) return REQUESTS[step.type](sale, step);
  const answer = EVENTS[step.type](sale, step);
  if (answer !== '4042') sale.reporters.add(step.channel);
  return answer;
}

/** Every sale that some order of these simultaneous steps leaves, having given these answers. */
function explanations(sale, steps) {
  if (steps.length === 0) return [sale];
  return steps.flatMap((step, index) => {
    const next = structuredClone(sale);
    return apply(next, step) === step.answer ? explanations(next, steps.toSpliced(index, 1)) : [];
  });
}

module.exports = { explanations, keyOf, newSale };
