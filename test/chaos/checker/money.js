// The money, as the tills and channels saw it, against the ledger's last word.
const { groupBy, overlaps, succeeded } = require('./history');

const NEXT_STATUSES = {
  PENDING: ['PENDING', 'APPROVED', 'DECLINED', 'EXPIRED', 'CANCELED', 'REVERSED'],
  APPROVED: ['APPROVED', 'REVERSED', 'REFUNDED'],
};
const STAGES = ['ISSUED', 'SCANNED', 'AUTHORIZING', 'APPROVED', 'CONFIRMED', 'CLOSED'];
/** Between the recorder's clock and the ledger's. */
const CLOCK_SLACK_MS = 100;

const sumOf = (items) => items.reduce((sum, { amount }) => sum + amount, 0);
const distinct = (items, keyOf) => [...new Map(items.map((item) => [keyOf(item), item])).values()];
const approvalOf = ({ channelId, channel, approvalNo }) => `${channelId ?? channel} ${approvalNo}`;

function judgeStates({ timeline }, check) {
  timeline.slice(1).forEach((state, index) => {
    const before = timeline[index];
    const isLegal =
      state.statusVersion === before.statusVersion + 1 &&
      NEXT_STATUSES[before.status]?.includes(state.status) &&
      STAGES.indexOf(state.stage) >= STAGES.indexOf(before.stage) &&
      state.refundedAmount >= before.refundedAmount &&
      (before.approvalNo === null || approvalOf(state) === approvalOf(before));
    check(isLegal, 'made a move that is not allowed');
    if (state.status === 'EXPIRED') check(state.writtenMs >= state.deadlineMs, 'expired early');
  });
}

/** What a till was told, beyond the state that the answer showed. */
function judgeTills({ exchanges }, check) {
  for (const exchange of exchanges) {
    const { request, shown, code } = exchange;
    const isApproved = shown.status === 'APPROVED';
    if (request.operation === 'confirm' && shown.status) {
      const isRight = code === '0000' ? shown.stage === 'CONFIRMED' : !isApproved;
      check(isRight && ['0000', '4090'].includes(code), 'answered FINAL wrongly');
    }
    if (request.operation === 'cancel' && shown.status) {
      const isPaid = isApproved || shown.status === 'REFUNDED';
      check(
        isPaid !== succeeded(exchange) && shown.status !== 'PENDING',
        'answered a cancel wrongly',
      );
    }
  }
}

/** Every approval is kept, or reported reversed, or has exactly one order to give it back. */
function judgeApprovals({ timeline, exchanges, orders }, check) {
  const last = timeline.at(-1);
  const reports = (type) => exchanges.filter(({ request }) => request.type === type);
  const approvals = groupBy(reports('approved'), ({ request }) => approvalOf(request));
  const reversed = new Set(reports('reversed').map(({ request }) => approvalOf(request)));
  const reversals = orders.filter(({ type }) => type === 'reversal.requested');

  for (const [approval, tries] of approvals) {
    const { amount } = tries[0].request;
    const wasAccepted = last.approvalNo !== null && approvalOf(last) === approval;
    const isKept = wasAccepted && last.status !== 'REVERSED';
    const sentBack = reversals.filter((order) => approvalOf(order) === approval);
    const isAccountedFor = isKept
      ? sentBack.length === 0 && (!reversed.has(approval) || last.status === 'REFUNDED')
      : sentBack.length === 1 || (sentBack.length === 0 && reversed.has(approval));
    check(isAccountedFor, `does not account for the approval ${approval}`);
    check(sumOf(sentBack) === amount * sentBack.length, 'ordered a reversal of another amount');

    const outcomes = tries.map(({ shown }) => shown.outcome);
    const decisive = outcomes.filter((outcome) => ['applied', 'reversing'].includes(outcome));
    const expected = wasAccepted ? 'applied' : 'reversing';
    check(decisive.length <= 1 && (decisive[0] ?? expected) === expected, 'told a wrong outcome');
    if (wasAccepted) {
      const inTime = tries.some(({ fromMs }) => fromMs < last.deadlineMs + CLOCK_SLACK_MS);
      check(inTime && amount === last.amount, 'accepted a late approval, or a wrong amount');
    }
  }
  const claimed = [...orders, ...(last.approvalNo === null ? [] : [last])];
  check(
    claimed.every((one) => approvals.has(approvalOf(one))),
    'names an approval that no channel reported',
  );
}

function judgeRefunds({ timeline, exchanges, orders }, check) {
  const last = timeline.at(-1);
  const ordered = orders.filter(({ type }) => type === 'refund.requested');
  const ofRefund = ({ request }) => request.refundNo;
  const accepted = exchanges.filter((one) => one.request.operation === 'refund' && succeeded(one));
  const paidOut = new Set(exchanges.filter((one) => one.request.type === 'refunded').map(ofRefund));
  const paidAmount = sumOf(ordered.filter(({ refundNo }) => paidOut.has(refundNo)));
  // A reversal fails the refunds that are pending, whether or not they have been sent.
  const isReversed = last.status === 'REVERSED';

  for (const { request } of distinct(accepted, ofRefund)) {
    const sent = ordered.filter(({ refundNo }) => refundNo === request.refundNo);
    const isRight =
      sent.length === 1 ? sent[0].amount === request.amount : sent.length === 0 && isReversed;
    check(isRight, `has no single order for the refund ${request.refundNo}`);
  }
  const asked = new Set(accepted.map(ofRefund));
  check(
    ordered.every((order) => asked.has(order.refundNo) && approvalOf(order) === approvalOf(last)),
    'ordered a refund that no till was granted',
  );
  check(paidAmount <= last.amount, 'refunded more than its amount');
  check(isReversed || last.refundedAmount === paidAmount, 'shows a wrong refunded amount');
}

function judgeMoney(history, findings) {
  const exchanges = groupBy(history.all('exchange'), history.numberOf);
  const orders = groupBy(history.all('order'), (order) => order.transactionNo);
  const byOrderNo = new Map();

  for (const [transactionNo, timeline] of history.timelines) {
    const sent = orders.get(transactionNo) ?? [];
    const payment = {
      timeline,
      exchanges: exchanges.get(transactionNo) ?? [],
      orders: distinct(sent, ({ id }) => id),
    };
    // A restore loses what was acknowledged since the backup, and no gateway can know what it was.
    const activity = [
      ...payment.exchanges,
      ...sent.map(({ atMs }) => ({ fromMs: atMs, toMs: atMs })),
    ];
    const isLost = (restore) => activity.some((one) => overlaps(one, restore));
    if (timeline.some(({ restored }) => restored) || history.all('restore').some(isLost)) {
      findings.excused.restore++;
      continue;
    }

    const complaints = [];
    const check = (holds, complaint) => holds || complaints.push(complaint);
    check(!byOrderNo.has(timeline[0].orderNo), 'is a second payment for one order');
    byOrderNo.set(timeline[0].orderNo, transactionNo);
    for (const judge of [judgeStates, judgeTills, judgeApprovals, judgeRefunds])
      judge(payment, check);
    findings.check('money', complaints.length === 0, complaints.join('; '), payment);
  }
}

module.exports = { judgeMoney };
