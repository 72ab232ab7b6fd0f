// Judges a history against the promises. It uses nothing of the gateway, or of the run.
const { AnswerJudge } = require('./answers');
const { readHistory } = require('./history');
const { judgeMoney } = require('./money');
const { ServiceJudge } = require('./service');

const RULES = {
  committed: ['1. Committed only', 'answers'],
  acknowledged: ['2. Read after acknowledgement', 'polls'],
  fresh: ['3. One second, whatever fails', 'polls'],
  served: ['4. Redis is optional', 'requests'],
  ledger: ['5. Money is decided in the ledger', 'answers'],
  free: ['6. A hit costs no statement', 'hits'],
  approvals: ['6. Polls do not starve approvals', 'events'],
  money: ['All money is accounted for', 'payments'],
  counts: ['Poll counts', 'payments'],
  codes: ['Response codes', 'checks'],
  audited: ["The nodes' auditors found nothing", 'readings'],
  witnessed: ['The history has every state', 'states'],
};
const EXAMPLES_KEPT = 3;

const zeros = () => Object.fromEntries(Object.keys(RULES).map((rule) => [rule, 0]));

class Findings {
  judged = zeros();
  broken = zeros();
  /** The first few of each rule. */
  violations = [];
  excused = { fault: 0, stall: 0, restore: 0 };
  oldestAnswerMs = 0;

  check(rule, holds, complaint, evidence, count = 1) {
    this.judged[rule] += count;
    if (holds) return;
    if (++this.broken[rule] <= EXAMPLES_KEPT) this.violations.push({ rule, complaint, evidence });
  }
}

async function judge(folder) {
  const history = await readHistory(folder);
  const findings = new Findings();
  const answers = new AnswerJudge(history, findings);
  const service = new ServiceJudge(history, findings);
  function judgeExchange(exchange) {
    answers.judge(exchange);
    service.judge(exchange);
  }
  history.all('exchange').forEach(judgeExchange);
  await history.eachPoll(judgeExchange);
  service.conclude();

  for (const { statesInLedger, statesWitnessed } of history.all('end')) {
    const evidence = { statesInLedger, statesWitnessed };
    const isWhole = statesInLedger === statesWitnessed;
    findings.check('witnessed', isWhole, 'states are missing', evidence, statesInLedger);
    judgeMoney(history, findings);
  }
  const faults = history.all('fault');
  const slowestRecoveryMs = Math.max(0, ...faults.map(({ repairedMs, toMs }) => toMs - repairedMs));
  return { ...findings, faults: faults.map(({ name }) => name), slowestRecoveryMs };
}

function describe(verdict) {
  const { judged, broken, violations, excused, oldestAnswerMs, faults } = verdict;
  const count = (value) => value.toLocaleString('en');
  return [
    ...violations.map(({ rule, complaint, evidence }) => {
      return `${RULES[rule][0]}: ${complaint}\n${JSON.stringify(evidence)}\n`;
    }),
    ...Object.entries(RULES).map(([rule, [title, unit]]) => {
      const total = `${count(judged[rule]).padStart(10)} ${unit.padEnd(9)}`;
      const result = judged[rule] + broken[rule] > 0 && `${count(broken[rule])} violations`;
      return `${title.padEnd(35)}${total}${result || 'NOT JUDGED'}`;
    }),
    '',
    `${faults.length} faults of ${new Set(faults).size} kinds.`,
    `Nodes were ready at most ${Math.round(verdict.slowestRecoveryMs)} ms after a repair.`,
    `The oldest answer was at least ${Math.round(oldestAnswerMs)} ms out of date.`,
    `${count(excused.fault)} requests failed while their node or the ledger was at fault, and ` +
      `${count(excused.stall)} while the machine stalled.`,
    `The money of ${count(excused.restore)} payments is not judged, as a restore lost part of it.`,
  ].join('\n');
}

module.exports = { describe, judge };
