// Promises 4 and 6, and the poll counts: was each request served, and at what cost?
const { overlaps, succeeded } = require('./history');

const FAILURES = ['5030', 'no answer'];
const REFUSALS = {
  create: ['4090'],
  confirm: ['4090', '4042'],
  cancel: ['4090', '4042'],
  refund: ['4090', '4092', '4042'],
};
/** Connections that a fault broke are found and replaced within this time. */
const RECOVERY_MS = 1000;
/** A node that says it is not ready is excused, but not for longer than this after a repair. */
const READY_MS = 10_000;
/** The work that piles up in a stall is done, or has timed out, within this time. */
const BACKLOG_MS = 2000;
/** Each node's statements a second for its clock, relay, sweeps and counts, with room to spare. */
const BACKGROUND_RATE = 50;
/** A node saves its counts every 2 s, but not while the ledger is down. */
const UNSAVED_MS = 15_000;

class ServiceJudge {
  #history;
  #findings;
  #counts = new Map();
  #lossesOfCounts;

  constructor(history, findings) {
    this.#history = history;
    this.#findings = findings;
    const kills = history.all('exit').filter(({ signal }) => signal === 'SIGKILL');
    this.#lossesOfCounts = [
      ...kills.map(({ node, atMs }) => ({ node, fromMs: atMs - UNSAVED_MS, toMs: atMs })),
      ...history.all('restore').map(({ fromMs, toMs }) => ({ fromMs: fromMs - UNSAVED_MS, toMs })),
    ];
  }

  judge(exchange) {
    const { code, request } = exchange;
    const findings = this.#findings;
    this.#count(exchange);
    if (!FAILURES.includes(code)) {
      const isExpected =
        succeeded(exchange) || (REFUSALS[request.operation] ?? ['4042']).includes(code);
      findings.check('codes', isExpected, 'is not a code for this request', { exchange });
    }
    const excuse = FAILURES.includes(code) && this.#excuseFor(exchange);
    if (excuse) return void findings.excused[excuse]++;
    const rule = request.operation === 'report' ? 'approvals' : 'served';
    findings.check(rule, !FAILURES.includes(code), 'failed with its node and ledger up', {
      exchange,
    });
  }

  conclude() {
    const findings = this.#findings;
    for (const exit of this.#history.all('exit').filter(({ signal }) => signal === 'SIGTERM')) {
      findings.check('served', exit.status === 0, 'a node did not stop cleanly', { exit });
    }
    for (const fault of this.#history.all('fault')) {
      const isPrompt = fault.toMs - fault.repairedMs <= READY_MS;
      findings.check('served', isPrompt, 'a node was slow to be ready again', { fault }, 0);
    }
    for (const calm of this.#history.all('calm')) {
      const isClean = calm.after.every(({ staleAnswers }) => staleAnswers === 0);
      findings.check('audited', isClean, "a node's auditor counted a stale answer", { calm });
      if (calm.onlyPolls) this.#judgeCost(calm);
    }

    const [end] = this.#history.all('end');
    for (const [transactionNo, { least, most }] of end ? this.#counts : []) {
      const saved = end.pollCounts[transactionNo] ?? 0;
      const evidence = { transactionNo, least, most, saved };
      findings.check('counts', least <= saved && saved <= most, 'has a wrong poll count', evidence);
    }
  }

  #excuseFor(exchange) {
    const isExcusedBy = (fault) =>
      fault.excuses.includes(exchange.node) &&
      overlaps(exchange, { fromMs: fault.fromMs, toMs: fault.toMs + RECOVERY_MS });
    if (this.#history.all('fault').some(isExcusedBy)) return 'fault';
    const stalls = this.#history.all('stall');
    return stalls.some((stall) => overlaps(exchange, stall, BACKLOG_MS)) && 'stall';
  }

  #judgeCost(calm) {
    const grown = (name) =>
      calm.after.reduce((sum, node, index) => sum + node[name] - calm.before[index][name], 0);
    const seconds = calm.countedMs / 1000;
    const allowed = BACKGROUND_RATE * calm.after.length * seconds + 2 * grown('misses');
    const complaint = 'polls that hit the cache caused statements';
    this.#findings.check(
      'free',
      grown('statements') <= allowed,
      complaint,
      { calm },
      grown('hits'),
    );
  }

  /** A poll that was answered is counted once; one that failed may have been. */
  #count(exchange) {
    if (!['lookUp', 'lookUpOrder', 'wait'].includes(exchange.request.operation)) return;
    const transactionNo = this.#history.numberOf(exchange);
    if (!transactionNo) return;
    if (!this.#counts.has(transactionNo)) this.#counts.set(transactionNo, { least: 0, most: 0 });
    const count = this.#counts.get(transactionNo);
    const mayBeLost = (loss) =>
      (loss.node ?? exchange.node) === exchange.node && overlaps(exchange, loss);
    count.most++;
    if (succeeded(exchange) && !this.#lossesOfCounts.some(mayBeLost)) count.least++;
  }
}

module.exports = { ServiceJudge };
