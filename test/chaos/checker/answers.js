// Promises 1, 2, 3 and 5: is what an answer shows true, and is it recent enough?
const { groupBy, succeeded } = require('./history');

const CODES = {
  PENDING: '1000',
  APPROVED: '0000',
  DECLINED: '2001',
  EXPIRED: '2002',
  CANCELED: '2003',
  REVERSED: '2004',
  REFUNDED: '2005',
};
const READS = ['lookUp', 'lookUpOrder', 'wait'];
const MAX_AGE_MS = 1000;

/** A channel is shown only the status and the amount, and a frame has no refunded amount or channel. */
function matches(state, { shown, request, protocol }) {
  const same = (name) => (state[name] ?? undefined) === shown[name];
  if (!(same('transactionNo') && same('status') && same('amount'))) return false;
  if (request.orderNo !== undefined && request.orderNo !== state.orderNo) return false;
  if (request.operation === 'report') return true;
  if (protocol === 'http' && !(same('refundedAmount') && same('channel'))) return false;
  return same('statusVersion') && same('stage') && same('approvalNo');
}

/** "No such payment" claims that the ledger had none: not yet, or not since a restore. */
const deniesPayment = ({ code, request }) => code === '4042' && request.refundNo === undefined;

/**
 * When the state that an answer shows had certainly been replaced: Infinity if it never was, and
 * undefined if the ledger had committed no such state by the time of the answer.
 */
function outdatedAt(timeline, exchange) {
  const denied = deniesPayment(exchange);
  const index = timeline.findLastIndex(
    (state) =>
      state.afterMs <= exchange.toMs &&
      (denied ? state.statusVersion === 0 : matches(state, exchange)),
  );
  if (index < 0 && !denied) return undefined;
  return timeline[index + 1]?.byMs ?? Infinity;
}

/** A wait that ran its whole time must be as fresh as a poll sent at its end. */
function askedAt({ request, shown, fromMs, toMs }) {
  const ranOut = request.operation === 'wait' && shown.statusVersion <= request.after;
  const endMs = fromMs + request.wait * 1000;
  return ranOut && toMs >= endMs ? endMs : fromMs;
}

/** A loaded machine can make Redis time out, which is a fault too. The nodes' counters tell. */
const untroubledNodes = ({ before, after }) =>
  after
    .filter(({ usesCache, failures }, index) => usesCache && failures === before[index].failures)
    .map(({ node }) => node);

/** The lowest version that a poll may show once this exchange is over. */
function versionAcknowledged(timeline, exchange) {
  const { request, shown, toMs } = exchange;
  if (shown.statusVersion) return shown.statusVersion;
  const stage = shown.outcome === 'applied' && { scanned: 'SCANNED', authorizing: 'AUTHORIZING' };
  const first = timeline.find(
    (state) =>
      state.afterMs <= toMs &&
      matches(state, exchange) &&
      state.stage === (stage[request.type] ?? state.stage),
  );
  return first?.statusVersion ?? 0;
}

class AnswerJudge {
  #history;
  #findings;
  #calms;
  #acknowledged;

  constructor(history, findings) {
    this.#history = history;
    this.#findings = findings;
    this.#calms = history.all('calm').map((calm) => ({ ...calm, nodes: untroubledNodes(calm) }));
    const changes = history
      .all('exchange')
      .filter((one) => succeeded(one) && one.shown.status && !READS.includes(one.request.operation))
      .filter((one) => !history.timelineOf(one).some(({ restored }) => restored))
      .map((one) => ({
        ...one,
        calm: this.#calmOf(one),
        version: versionAcknowledged(history.timelineOf(one), one),
      }));
    this.#acknowledged = groupBy(changes, history.numberOf);
  }

  judge(exchange) {
    const { request, shown, code } = exchange;
    const owesPayment = succeeded(exchange) && request.operation !== 'refund';
    if (!shown.status && !owesPayment && !deniesPayment(exchange)) return;
    const findings = this.#findings;
    const timeline = this.#history.timelineOf(exchange);
    const evidence = { exchange, timeline };
    const outdatedAtMs = outdatedAt(timeline, exchange);
    findings.check('committed', outdatedAtMs !== undefined, 'shows an uncommitted state', evidence);
    if (outdatedAtMs === undefined) return;
    if (succeeded(exchange) && request.operation !== 'report') {
      findings.check('codes', code === CODES[shown.status], "is not its status's code", evidence);
    }

    const ageMs = askedAt(exchange) - outdatedAtMs;
    if (!READS.includes(request.operation)) {
      return findings.check('ledger', ageMs <= 0, 'acted on an outdated state', evidence);
    }
    findings.oldestAnswerMs = Math.max(findings.oldestAnswerMs, ageMs);
    const overdueMs = shown.status === 'PENDING' ? askedAt(exchange) - timeline[0].deadlineMs : 0;
    const isFresh = Math.max(ageMs, overdueMs) <= MAX_AGE_MS;
    findings.check('fresh', isFresh, 'is over a second out of date', evidence);
    if (shown.status) this.#judgeAgainstAcknowledged(exchange, evidence);
  }

  #judgeAgainstAcknowledged(poll, evidence) {
    const calm = this.#calmOf(poll);
    const earlier = (calm && this.#acknowledged.get(poll.shown.transactionNo))?.filter(
      (change) => change.calm === calm && change.toMs < poll.fromMs,
    );
    if (!earlier?.length) return;
    const missed = earlier.find(({ version }) => version > poll.shown.statusVersion);
    const complaint = 'misses an acknowledged change';
    this.#findings.check('acknowledged', !missed, complaint, { ...evidence, missed });
  }

  #calmOf({ node, fromMs, toMs }) {
    const calm = this.#calms.find((one) => one.fromMs <= fromMs && toMs <= one.toMs);
    return calm?.nodes.includes(node) ? calm : undefined;
  }
}

module.exports = { AnswerJudge };
