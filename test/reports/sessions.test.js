const { setImmediate: nextTurn } = require('node:timers/promises');
const { Pool } = require('../../src/ledger/pool');
const { ReportSessions } = require('../../src/reports/report-sessions');
const { createDatabase, onCleanUp } = require('../support');

const LIMITS = { size: 1, maxQueued: 5, acquireTimeoutMs: 30_000, statementTimeoutMs: 30_000 };
let pool;

beforeAll(async () => {
  const url = await createDatabase({ migrated: false });
  pool = new Pool(url, 'test', { ...LIMITS, prepared: 'withoutPlans' }, console);
  onCleanUp(() => pool.close());
});

test('a question is planned afresh each time, and only 200 are kept', async () => {
  for (let run = 0; run < 10; run++) await pool.query('SELECT :run::int', { run });
  for (let number = 0; number < 300; number++) {
    const rows = await pool.query(`SELECT ${number} + :one::int AS sum`, { one: 1 });
    expect(rows).toEqual([{ sum: number + 1 }]);
  }
  const kept = await pool.query('SELECT generic_plans, custom_plans FROM pg_prepared_statements');
  expect(kept).toContainEqual({ generic_plans: 0, custom_plans: 10 });
  expect(kept.length).toBeLessThanOrEqual(200);
});

test("a merchant's 2,001st waiting question is refused, and nobody else's", async () => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const sessions = new ReportSessions({ query: () => answered });
  const ask = (merchantId) => sessions.of(merchantId).query('SELECT');
  const waiting = [...Array.from({ length: 2000 }, () => ask('flooding')), ask('other')];
  await expect(ask('flooding')).rejects.toMatchObject({ responseCode: '4290' });
  answer([]);
  await Promise.all(waiting);
  expect(await ask('flooding')).toEqual([]);
});

test("a merchant's slow question holds one of its two connections, and no more", async () => {
  const started = [];
  const query = async (sql) => (started.push(sql) && sql === 'slow' ? new Promise(() => {}) : []);
  const session = new ReportSessions({ query }).of('shop');
  session.query('slow');
  await Promise.all(['a', 'b', 'c'].map((sql) => session.query(sql)));
  for (const sql of ['slow', 'held']) session.query(sql);
  await nextTurn();
  expect(started).toEqual(['slow', 'a', 'b', 'c', 'slow']);
});
