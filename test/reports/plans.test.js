// Guards the indexes: a page must read about a page of rows, whatever the filter, sort and depth.
const { LARGEST, LAST_DAY, SMALL, writeHistory } = require('../../bench/rig/history');
const { PAGE, daysOf, listQuestions } = require('../../bench/rig/list-questions');
const { listPayments } = require('../../src/ledger/payment-lists');
const { Pool } = require('../../src/ledger/pool');
const { listRefunds } = require('../../src/ledger/refund-lists');
const { listTerminalSales, readTotals } = require('../../src/ledger/sales-figures');
const { listKeyOf } = require('../../src/reports/exports');
const { createDatabase, onCleanUp, withConnection } = require('../support');

const LIMITS = { size: 1, maxQueued: 5, acquireTimeoutMs: 30_000, statementTimeoutMs: 30_000 };
const limit = PAGE + 1;
/** Some rows are passed over: a fifth of the payments are not approved. */
const MAX_ROWS_READ = 2 * limit;
let pool;

beforeAll(async () => {
  const url = await createDatabase();
  await withConnection(url, (client) => writeHistory(client, 39_000, 300));
  pool = new Pool(url, 'test', LIMITS, console);
  onCleanUp(() => pool.close());
});

/** The most rows that any one scan of a table read. */
async function rowsRead(ask) {
  const explaining = {
    query: (sql, bindings) => pool.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${sql}`, bindings),
  };
  let plan;
  await ask({ query: async (...args) => (plan = await explaining.query(...args)) });
  const mostIn = (node) => {
    const read =
      (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)) * node['Actual Loops'];
    return Math.max(node['Relation Name'] ? read : 0, ...(node.Plans ?? []).map(mostIn));
  };
  return mostIn(plan[0]['QUERY PLAN'][0].Plan);
}

/** The questions whose first or middle page reads too much. */
async function wastefulQuestions(merchant) {
  const approved = { ...merchant, days: daysOf(), status: 'APPROVED', sort: 'newest' };
  const [sample] = await listPayments(pool, approved, { limit: 1 });
  const wasteful = [];
  for (const { name, filter } of listQuestions(merchant, JSON.parse(sample.json))) {
    const all = await listPayments(pool, filter, { limit: 10_000 });
    expect(all.length).toBeGreaterThan(0);
    for (const after of [undefined, listKeyOf(JSON.parse(all[all.length >> 1].json), filter)]) {
      const read = await rowsRead((session) => listPayments(session, filter, { after, limit }));
      if (read > MAX_ROWS_READ) wasteful.push(`${name} by ${filter.sort} read ${read}`);
    }
  }
  return wasteful;
}

test.each([LARGEST, SMALL])('each list of $merchantId reads about a page', async (merchant) => {
  expect(await wastefulQuestions(merchant)).toEqual([]);
});

const day = { merchantId: LARGEST.merchantId, days: daysOf(), limit };
const overAll = (filter) => (session) => listPayments(session, { sort: 'newest', ...filter }, day);

test.each([
  ['refunds', (session) => listRefunds(session, { ...day, days: daysOf('2025-01-01') })],
  ['the ranking', (session) => listTerminalSales(session, { ...day, sort: 'sales' })],
  ['terminals by id', (session) => listTerminalSales(session, { ...day, sort: 'posId' })],
  ["a week's totals", (session) => readTotals(session, { ...day, days: daysOf('2025-12-25') })],
  ["the administrator's list", overAll({ days: daysOf() })],
  ["the administrator's search", overAll({ search: '30000017' })],
])('%s reads about a page', async (_, ask) => {
  expect(await rowsRead(ask)).toBeLessThanOrEqual(MAX_ROWS_READ);
});

test("so does a day's order number that tills have used on every other day", async () => {
  await pool.transaction((session) =>
    session.query(`
      SET LOCAL session_replication_role = replica;
      UPDATE payments SET order_no = '0001' WHERE transaction_no IN (
        SELECT min(transaction_no) FROM payments
        WHERE merchant_id = '${LARGEST.merchantId}' GROUP BY local_day);
      ANALYZE payments`),
  );
  for (const sort of ['newest', 'amount']) {
    const filter = { ...day, orderNo: '0001', sort };
    expect(await listPayments(pool, filter, day)).toHaveLength(1);
    const read = await rowsRead((session) => listPayments(session, filter, day));
    expect(read).toBeLessThanOrEqual(MAX_ROWS_READ);
  }
});

test('so do lists of a day that the statistics have not seen, as is usual for today', async () => {
  await pool.transaction(async (session) => {
    await session.query(`
      SET LOCAL session_replication_role = replica;
      ALTER TABLE payments SET (autovacuum_enabled = false);
      CREATE TEMPORARY TABLE today AS SELECT * FROM payments WHERE local_day = '${LAST_DAY}';
      DELETE FROM payments WHERE local_day = '${LAST_DAY}';
      ANALYZE payments;
      INSERT INTO payments SELECT * FROM today`);
  });
  expect([...(await wastefulQuestions(LARGEST)), ...(await wastefulQuestions(SMALL))]).toEqual([]);
});

test('this guard notices a missing index', async () => {
  await pool.query('DROP INDEX payments_merchant_amount');
  expect(await wastefulQuestions(LARGEST)).toContainEqual(expect.stringMatching(/^none by amount/));
});
