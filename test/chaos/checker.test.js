// Each of the checker's rules, on a small history that is sound until a test spoils it.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { temporaryFolder } = require('../support');
const { judge } = require('./checker');

const transactionNo = '27010400000000000001';
const PENDING = {
  transactionNo,
  status: 'PENDING',
  stage: 'ISSUED',
  statusVersion: 1,
  amount: 1000,
};
const APPROVED = {
  ...PENDING,
  status: 'APPROVED',
  stage: 'APPROVED',
  statusVersion: 2,
  approvalNo: 'A',
};

function soundHistory() {
  const state = (shown, atMs, channel) => ({
    ...{ kind: 'state', approvalNo: null, ...shown, channel, refundedAmount: 0, orderNo: 'sale' },
    ...{ afterMs: atMs - 10, writtenMs: atMs, byMs: atMs + 10, deadlineMs: 60_000 },
  });
  const exchange = (fromMs, request, code, shown) => ({
    ...{ kind: 'exchange', node: 'node-1', protocol: 'tcp', fromMs, toMs: fromMs + 20 },
    ...{ request: { transactionNo, ...request }, code, shown },
  });
  const approval = (fromMs, approvalNo, outcome) => {
    const request = { operation: 'report', type: 'approved', channelId: 'bank', amount: 1000 };
    const shown = { transactionNo, status: 'APPROVED', amount: 1000, outcome };
    return exchange(fromMs, { ...request, approvalNo }, '0000', shown);
  };
  const order = (id, fields) => ({
    kind: 'order',
    id,
    transactionNo,
    channelId: 'bank',
    ...fields,
  });
  const node = { node: 'node-1', usesCache: true, failures: 0, misses: 0, staleAnswers: 0 };
  return {
    created: state(PENDING, 100, null),
    approved: state(APPROVED, 1000, 'bank'),
    approval: approval(990, 'A', 'applied'),
    secondApproval: approval(1200, 'B', 'reversing'),
    reversal: order('1', { type: 'reversal.requested', approvalNo: 'B', amount: 1000 }),
    refund: exchange(3000, { operation: 'refund', refundNo: 'R', amount: 400 }, '0000', {}),
    refundOrder: order('2', {
      type: 'refund.requested',
      approvalNo: 'A',
      refundNo: 'R',
      amount: 400,
    }),
    refusedCancel: exchange(3100, { operation: 'cancel' }, '4090', APPROVED),
    earlyPoll: exchange(500, { operation: 'lookUp' }, '1000', PENDING),
    nextPoll: exchange(1100, { operation: 'lookUp' }, '0000', APPROVED),
    latePoll: exchange(2011, { operation: 'lookUp' }, '0000', APPROVED),
    calm: {
      ...{ kind: 'calm', fromMs: 900, toMs: 1900, countedMs: 1000, onlyPolls: true },
      before: [{ ...node, hits: 0, statements: 0 }],
      after: [{ ...node, hits: 500, statements: 20 }],
    },
    fault: {
      kind: 'fault',
      name: 'Redis hung',
      excuses: [],
      fromMs: 2000,
      repairedMs: 3900,
      toMs: 4000,
    },
    end: { kind: 'end', pollCounts: { [transactionNo]: 3 }, statesInLedger: 2, statesWitnessed: 2 },
  };
}

function folderOf(spoil) {
  const history = soundHistory();
  spoil(history);
  const folder = temporaryFolder();
  const files = { 'polls.jsonl': '', 'events.jsonl': '' };
  for (const entry of Object.values(history)) {
    const file = entry.request?.operation === 'lookUp' ? 'polls.jsonl' : 'events.jsonl';
    files[file] += `${JSON.stringify(entry)}\n`;
  }
  for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, file), text);
  return folder;
}

async function rulesBrokenBy(spoil) {
  const { violations } = await judge(folderOf(spoil));
  return [...new Set(violations.map(({ rule }) => rule))];
}

const change = (name, fields) => (history) => Object.assign(history[name], fields);
const stale = { code: '1000', shown: PENDING };
const byOrder = (orderNo) => ({ request: { operation: 'lookUpOrder', orderNo } });
const failed = { code: '5030', shown: {} };

// prettier-ignore
test.each([
  ['nothing', [], () => {}],
  ['an answer just a second old', [], change('latePoll', { ...stale, fromMs: 2010 })],
  ['a state that never was', ['committed'], change('latePoll', { shown: { ...APPROVED, amount: 1 } })],
  ['a state before its commit', ['committed'], change('earlyPoll', { code: '0000', shown: APPROVED })],
  ['a success that shows no payment', ['committed'], change('earlyPoll', { code: '0000', shown: {} })],
  ["its own order's payment", [], change('latePoll', byOrder('sale'))],
  ["another order's payment", ['committed'], change('latePoll', byOrder('another'))],
  ['a missed acknowledgement', ['acknowledged'], change('nextPoll', stale)],
  ['an answer over a second old', ['fresh'], change('latePoll', stale)],
  ['a poll failed by Redis', ['served'], change('latePoll', failed)],
  ['a poll failed by the ledger', [], (h) => { change('latePoll', failed)(h); h.fault.excuses = ['node-1']; }],
  ['a slow recovery', ['served'], change('fault', { toMs: 14_000 })],
  ['a starved approval', ['approvals'], change('approval', failed)],
  ['a cancel decided on an old state', ['ledger', 'money'], change('refusedCancel', { shown: PENDING })],
  ['a statement for each hit', ['free'], (h) => (h.calm.after[0].statements = 500)],
  ['a second approval that is kept', ['money'], (h) => delete h.reversal],
  ['an approval sent back twice', ['money'], (h) => (h.again = { ...h.reversal, id: '3' })],
  ['one order delivered twice', [], (h) => (h.again = h.reversal)],
  ['a kept approval sent back', ['money'], (h) => (h.again = { ...h.reversal, id: '3', approvalNo: 'A' })],
  ['a refund that is never ordered', ['money'], (h) => delete h.refundOrder],
  ['an approval after the deadline', ['money'], change('approved', { deadlineMs: 600 })],
  ['a poll counted twice', ['counts'], change('end', { pollCounts: { [transactionNo]: 4 } })],
  ['a poll not counted', ['counts'], change('end', { pollCounts: { [transactionNo]: 2 } })],
  ['the wrong code for a status', ['codes'], change('latePoll', { code: '1000' })],
  ['a state that the witness missed', ['witnessed'], change('end', { statesInLedger: 3 })],
])('%s breaks %j', async (_, rules, spoil) => {
  expect(await rulesBrokenBy(spoil)).toEqual(rules);
});

test('a history does not pass if a rule found nothing to judge', () => {
  const run = (spoil) =>
    spawnSync(process.execPath, [path.join(__dirname, 'main.js'), '--judge', folderOf(spoil)]);
  expect(run(() => {}).status).toBe(0);
  const { status, stdout } = run((history) => delete history.end);
  expect(status).toBe(1);
  expect(String(stdout)).toMatch(/^All money is accounted for +0 payments +NOT JUDGED$/m);
});

test('the checker needs nothing but Node and its own files', () => {
  const folder = path.join(__dirname, 'checker');
  const sources = fs.readdirSync(folder).map((file) => fs.readFileSync(path.join(folder, file)));
  const required = sources.join().match(/require\(.*?\)/g);
  expect(required.filter((call) => !/'(node:|\.\/)[a-z]+'/.test(call))).toEqual([]);
});
