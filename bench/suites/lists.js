// The ledger's time for each list and total as the payments grow, beside the naive query.
const assert = require('node:assert/strict');
const { Command } = require('commander');
const { naiveList } = require('../baselines/naive-list');
const { median, milliseconds, table, times, whole } = require('../rig/figures');
const { FIRST_DAY, LARGEST, SMALL } = require('../rig/history');
const { HISTORY_FOLDER, startHistory } = require('../rig/kept-history');
const { PAGE, daysOf, listQuestions } = require('../rig/list-questions');
const { claimCores, describeMachine } = require('../rig/machine');
const { count } = require('../rig/options');

const LIMITS = { size: 1, maxQueued: 1, acquireTimeoutMs: 5000, statementTimeoutMs: 60_000 };
const MAX_RUNS = 41;
/** A slow query is repeated only for this long, after one run that warms the buffers. */
const BUDGET_MS = 100;

// Loaded late, so that `--help` needs no build.
const built = (name) => require(`../../dist/${name}`);
const numbersOf = (rows) => rows.map((row) => row.transactionNo ?? row.transaction_no);

async function time(query) {
  const rows = await query();
  const runs = [];
  const endMs = performance.now() + BUDGET_MS;
  do {
    const startedAtMs = performance.now();
    await query();
    runs.push(performance.now() - startedAtMs);
  } while (runs.length < MAX_RUNS && performance.now() < endMs);
  return { ms: median(runs), rows };
}

/** The first page and the last full one, of every question. */
async function timePages(pool, merchant) {
  const { listPayments } = built('ledger/payment-lists');
  const { listKeyOf } = built('reports/exports');
  const approved = { ...merchant, days: daysOf(), status: 'APPROVED', sort: 'newest' };
  const [sample] = await listPayments(pool, approved, { limit: 1 });

  const pages = [];
  for (const { name, filter } of listQuestions(merchant, JSON.parse(sample.json))) {
    const all = await listPayments(pool, filter, { limit: 1e9 });
    for (const offset of [0, Math.max(0, all.length - PAGE)]) {
      const after = offset > 0 ? listKeyOf(JSON.parse(all[offset - 1].json), filter) : undefined;
      const ours = await time(() => listPayments(pool, filter, { after, limit: PAGE + 1 }));
      const naive = await time(() => naiveList(pool, filter, offset, PAGE + 1));
      assert.deepEqual(numbersOf(ours.rows), numbersOf(naive.rows));
      pages.push({ question: `${name}, ${filter.sort}`, ms: ours.ms, naiveMs: naive.ms });
    }
  }
  return pages;
}

async function timeOthers(pool) {
  const { listPayments } = built('ledger/payment-lists');
  const { listRefunds } = built('ledger/refund-lists');
  const { listTerminalSales, readTotals } = built('ledger/sales-figures');
  const { merchantId, posId } = LARGEST;
  const [day, year] = [daysOf(), daysOf(FIRST_DAY)];
  const page = { merchantId, days: day, limit: PAGE + 1 };
  const list = (filter) => () => listPayments(pool, { sort: 'newest', ...filter }, page);
  const matchesNothing = { status: 'APPROVED', posId, channel: 'points', unseen: true };
  const questions = {
    "A year's totals": () => readTotals(pool, { merchantId, days: year }),
    "A year's totals of one terminal": () => readTotals(pool, { merchantId, posId, days: year }),
    "A day's ranking": () => listTerminalSales(pool, { ...page, sort: 'sales' }),
    "A day's terminals by id": () => listTerminalSales(pool, { ...page, sort: 'posId' }),
    "A day's refunds": () => listRefunds(pool, page),
    'A year by amount': list({ merchantId, days: year, sort: 'amount' }),
    'A year by amount, four filters': list({
      ...matchesNothing,
      merchantId,
      days: year,
      sort: 'amount',
    }),
    'Admin: any number, any day': list({ search: '30000017' }),
    'Admin: a day, newest': list({ days: day }),
    'Admin: a day by amount': list({ days: day, sort: 'amount' }),
  };
  const results = {};
  for (const [name, query] of Object.entries(questions)) results[name] = (await time(query)).ms;
  return results;
}

async function measure(folder, size) {
  const { Pool } = built('ledger/pool');
  const postgres = await startHistory(folder, size, claimCores().load);
  const pool = new Pool(postgres.url, 'bench', { ...LIMITS, prepared: 'withoutPlans' }, console);
  // Not counted: at first, Node has yet to compile the driver's code.
  await timePages(pool, SMALL);
  const pages = [...(await timePages(pool, LARGEST)), ...(await timePages(pool, SMALL))];
  const others = await timeOthers(pool);
  await pool.close();
  await postgres.stop();
  return { size: whole(size), pages, others };
}

function pagesTable(results) {
  const [first, last] = [results[0], results.at(-1)];
  const questions = [...new Set(first.pages.map((page) => page.question))];
  return questions.map((question) => {
    const of = ({ pages }, figure) =>
      pages.filter((page) => page.question === question).map((page) => page[figure]);
    const cell = (values) => values.map((ms) => ms.toFixed(ms < 10 ? 2 : 0)).join(' ');
    const growth = of(last, 'ms').map((ms, index) => ms / of(first, 'ms')[index]);
    return {
      'Filter, sort': question,
      ...Object.fromEntries(results.map((result) => [result.size, cell(of(result, 'ms'))])),
      'Most growth': times(Math.max(...growth)),
      [`Naive, ${last.size}`]: cell(of(last, 'naiveMs')),
    };
  });
}

async function run({ sizes, data }) {
  const results = [];
  for (const size of sizes) results.push(await measure(data, size));
  const others = Object.keys(results[0].others).map((name) => ({
    Question: name,
    ...Object.fromEntries(results.map(({ size, others }) => [size, milliseconds(others[name])])),
  }));
  console.log(`\n${describeMachine()}`);
  console.log("Median ms for the largest merchant's first and last page, then a small one's.\n");
  console.log(`${table(pagesTable(results))}\n\n${table(others)}`);
}

module.exports = new Command('lists')
  .description('the time of each list and total as payments grow, beside the naive query')
  .option('--sizes <counts>', 'payments', (text) => text.split(',').map(count), [1e5, 1e6, 1e7])
  .option('--data <folder>', 'where the payments are kept between runs', HISTORY_FOLDER)
  .action(run);
