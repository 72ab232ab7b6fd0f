// A year of finished payments, written straight into a migrated database with its triggers off.
// A tenth of them fall on the last day, so that the measured day grows with the table.
const MERCHANTS = 100_000;
const DAYS = 365;
const DAYS_IN_A_STEP = 28;
const FIRST_DAY = '2025-01-01';
const LAST_DAY = '2025-12-31';
const ZONE = 'Asia/Seoul';

/** A tenth of all payments, on 1,000 terminals of which this one is the busiest. */
const LARGEST = { merchantId: 'M0', posId: 'P0-0' };
/** 300 payments on the last day, at any size. */
const SMALL = { merchantId: 'M1', posId: 'P1-0' };

const TABLES = ['payments', 'sales_counters', 'unseen_approvals', 'poll_counts', 'channel_orders'];

const directory = (merchants) => `
  INSERT INTO merchants (merchant_id, name, channels, currency, time_zone, qr, keys)
  SELECT 'M' || n, 'Shop ' || n, '{}', 'KRW', '${ZONE}', '{}', '[]'
  FROM generate_series(0, ${merchants - 1}) AS n;
  INSERT INTO terminals (pos_id, merchant_id, name, keys)
  SELECT 'P' || n || '-' || till, 'M' || n, 'Till ' || till, '[]'
  FROM generate_series(0, ${merchants - 1}) AS n,
       generate_series(0, CASE n WHEN 0 THEN 999 ELSE 0 END) AS till`;

/** Payments `firstNumber` and up, spread evenly over `days` days from `firstDay`. */
const sales = ({ firstNumber, count, firstDay, days, merchants, smallOneIn }) => `
  SELECT setseed(${firstDay / DAYS});
  WITH drawn AS MATERIALIZED (
    SELECT n, random() AS fate, random() AS till, 100 * (10 + (990 * random() ^ 2)::int) AS amount,
           (ARRAY['bank', 'bank', 'bank', 'card', 'card', 'points'])[1 + floor(6 * random())] AS via,
           CASE WHEN n % ${smallOneIn} = 0 AND ${firstDay} = ${DAYS - 1} THEN 1
                WHEN random() < 0.1 THEN 0
                ELSE 2 + floor(${merchants - 2} * random() ^ 3)::int END AS shop,
           date '${FIRST_DAY}' + ${firstDay} + (n - ${firstNumber}) * ${days} / ${count} AS day,
           timestamptz '${FIRST_DAY} 00:00 ${ZONE}' + interval '1 second' *
             (86400 * (${firstDay} + (n - ${firstNumber})::float8 * ${days} / ${count})) AS at
    FROM generate_series(${firstNumber}, ${firstNumber + count - 1}) AS n
  ), made AS (
    INSERT INTO payments (
      transaction_no, merchant_id, pos_id, order_no, status, stage, status_version, amount,
      refunded_amount, currency, description, channels, channel, approval_no, created_at,
      approved_at, expires_at, local_day)
    SELECT to_char(day, 'YYMMDD') || lpad((n::bigint * 61803398875 % 100000000000000)::text, 14, '0'),
           'M' || shop, 'P' || shop || '-' || CASE shop WHEN 0 THEN floor(1000 * till ^ 3) ELSE 0 END,
           'A-' || n,
           CASE WHEN fate < 0.8 THEN 'APPROVED' WHEN fate < 0.85 THEN 'REFUNDED'
                WHEN fate < 0.92 THEN 'DECLINED' ELSE 'EXPIRED' END,
           CASE WHEN fate < 0.8 THEN 'CONFIRMED' ELSE 'CLOSED' END, 3, amount,
           CASE WHEN fate BETWEEN 0.8 AND 0.85 THEN amount ELSE 0 END, 'KRW', '아메리카노 2잔',
           '{bank,card,points}', CASE WHEN fate < 0.85 THEN via END,
           CASE WHEN fate < 0.85 THEN (30000000 + n)::text END, at,
           CASE WHEN fate < 0.85 THEN at END, at + interval '2 minutes', day
    FROM drawn
    RETURNING transaction_no, merchant_id, pos_id, status, amount, refunded_amount, channel,
              approval_no, created_at, local_day
  ), refunds AS (
    INSERT INTO channel_orders (transaction_no, merchant_id, channel_id, approval_no, refund_no,
                                amount, state, created_at, settled_at, due_at)
    SELECT transaction_no, merchant_id, channel, approval_no, 'R-1', amount, 'SUCCEEDED',
           created_at, created_at, NULL
    FROM made WHERE status = 'REFUNDED'
  ), unseen AS (
    INSERT INTO unseen_approvals
    SELECT transaction_no, merchant_id, created_at, local_day, amount
    FROM made WHERE status = 'APPROVED' AND approval_no LIKE '%7' AND right(approval_no, 2) < '5'
  ), seen AS (
    INSERT INTO poll_counts SELECT transaction_no, 4, created_at FROM made
    WHERE local_day = '${LAST_DAY}' AND NOT (approval_no LIKE '%7' AND right(approval_no, 2) < '5')
  )
  INSERT INTO sales_counters
  SELECT merchant_id, coalesce(pos_id, '*'), local_day, coalesce(channel::text, '*'),
         count(*), sum(amount), 0, sum(refunded_amount)
  FROM made WHERE channel IS NOT NULL
  GROUP BY local_day, merchant_id, GROUPING SETS ((pos_id, channel), pos_id, channel)`;

function salesSteps(size, merchants) {
  const lastDayCount = size / 10;
  const shared = { merchants, smallOneIn: Math.ceil(lastDayCount / 300) };
  const steps = [];
  const numberAt = (day) => Math.floor(((size - lastDayCount) * day) / (DAYS - 1));
  for (let firstDay = 0; firstDay < DAYS - 1; firstDay += DAYS_IN_A_STEP) {
    const firstNumber = numberAt(firstDay);
    const count = numberAt(firstDay + DAYS_IN_A_STEP) - firstNumber;
    steps.push(sales({ ...shared, firstNumber, count, firstDay, days: DAYS_IN_A_STEP }));
  }
  const lastDay = { firstNumber: size - lastDayCount, count: lastDayCount, firstDay: DAYS - 1 };
  return [...steps, sales({ ...shared, ...lastDay, days: 1 })];
}

/** Indexes and the domains' checks are dropped for the load, and put back after it. */
const OBSTACLES = `
  SELECT format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, conname) AS remove,
         format('ALTER DOMAIN %s ADD CONSTRAINT %I %s NOT VALID',
                contypid::regtype, conname, pg_get_constraintdef(oid)) AS restore
  FROM pg_constraint WHERE contypid <> 0 AND connamespace = 'public'::regnamespace
  UNION ALL
  SELECT CASE WHEN conname IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
              ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
         CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
              ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                          indrelid::regclass, conname, pg_get_constraintdef(key.oid)) END
  FROM pg_index LEFT JOIN pg_constraint AS key ON conindid = indexrelid AND conrelid = indrelid
  WHERE indrelid = ANY($1::regclass[]) AND indexrelid <> 'channel_orders_pkey'::regclass`;

const SESSION = `SET session_replication_role = replica; SET jit = off; SET work_mem = '512MB';
                 SET maintenance_work_mem = '1GB'; SET max_parallel_maintenance_workers = 0`;

/** The statements that fill the empty, migrated database of `client`, in order. */
async function historySteps(client, size, merchants = MERCHANTS) {
  const { rows: obstacles } = await client.query(OBSTACLES, [TABLES]);
  return [
    ...obstacles.map(({ remove }) => remove),
    directory(merchants),
    ...salesSteps(size, merchants),
    ...[...TABLES, 'merchants', 'terminals'].map((table) => `VACUUM (FREEZE, ANALYZE) ${table}`),
    ...obstacles.map(({ restore }) => restore),
    'ANALYZE sales_counters',
  ];
}

async function writeHistory(client, size, merchants) {
  await client.query(SESSION);
  for (const step of await historySteps(client, size, merchants)) await client.query(step);
  await client.query('RESET ALL');
}

module.exports = { FIRST_DAY, LARGEST, LAST_DAY, SESSION, SMALL, ZONE, historySteps, writeHistory };
