// Keeping the counters: folding the journal into them, and comparing them with the events.
import { IS_UNSEEN } from './payment-lists';
import type { Pool, Session } from './pool';

const FOLD_LOCK = 0x666f6c64;
const REBUILD_LOCK = 0x72656275;
const BATCH_SIZE = 5000;
/**
 * By then the poll counts nearly always say that the POS has seen an approval, which saves adding
 * it to the unseen ones. With the sweep's interval, it must stay under the 10 s that they may lag.
 */
const GATHER_SECONDS = 7;

const KEY = 'merchant_id, pos_id, day, channel';
const FIGURES = ['approved_count', 'approved_amount', 'reversed_amount', 'refunded_amount'];
const eachFigure = (write: (figure: string) => string) => FIGURES.map(write).join(', ');

/** The counters' rows that `sales`, shaped as the journal, add up to. */
const countersOf = (sales: string) => `
  SELECT merchant_id, coalesce(pos_id, '*') AS pos_id, day, coalesce(channel, '*') AS channel,
         ${eachFigure((figure) => `sum(${figure}) AS ${figure}`)}
  FROM (
    SELECT sales.*, day_of(at, time_zone) AS day
    FROM ${sales} AS sales LEFT JOIN LATERAL (
      SELECT time_zone FROM merchants WHERE merchant_id = sales.merchant_id OFFSET 0
    ) AS merchant ON true
  ) AS dated
  GROUP BY merchant_id, day, GROUPING SETS ((pos_id, channel), pos_id, channel)`;

/** In the order of the key, so that a fold and a rebuild cannot deadlock. */
const raiseBy = (rows: string) => `
  INSERT INTO sales_counters AS counter SELECT * FROM (${rows}) AS raises ORDER BY ${KEY}
  ON CONFLICT (${KEY}) DO UPDATE
    SET ${eachFigure((figure) => `${figure} = counter.${figure} + excluded.${figure}`)}`;

/** True if there may be more. The two take turns, since each gives up if the other has the lock. */
export async function sweepSales(session: Session): Promise<boolean> {
  const hasMoreToFold = await foldSales(session);
  return (await reviewUnseen(session)) || hasMoreToFold;
}

/** One statement, on one node at a time. */
async function foldSales(session: Session): Promise<boolean> {
  const [outcome] = await session.query<{ folded: number }>(
    `WITH taken AS (
       DELETE FROM sales_journal WHERE ctid = ANY(ARRAY(
         SELECT ctid FROM sales_journal
         WHERE at < now() - make_interval(secs => :gather)
           AND (SELECT pg_try_advisory_xact_lock(:lock))
         LIMIT :limit))
       RETURNING *
     ), raised AS (
       ${raiseBy(countersOf('taken'))}
     ), unseen AS (
       INSERT INTO unseen_approvals
       SELECT transaction_no, merchant_id, created_at, local_day, amount, now() + interval '5 s'
       FROM (
         SELECT * FROM payments
         WHERE transaction_no = ANY(ARRAY(SELECT transaction_no FROM taken)) OFFSET 0
       ) AS payments WHERE ${IS_UNSEEN}
       ON CONFLICT (transaction_no) DO UPDATE
         SET created_at = excluded.created_at, local_day = excluded.local_day,
             amount = excluded.amount
     )
     SELECT count(*) AS folded FROM taken`,
    { gather: GATHER_SECONDS, lock: FOLD_LOCK, limit: BATCH_SIZE },
  );
  return outcome!.folded === BATCH_SIZE;
}

/**
 * Drops the unseen approvals that have since been seen or taken back, and looks at the others
 * again when they are twice as old, for a day. Lists check each row, so this only saves them work.
 */
async function reviewUnseen(session: Session): Promise<boolean> {
  const [outcome] = await session.query<{ reviewed: number }>(
    `WITH due AS (
       SELECT transaction_no, coalesce((
         SELECT ${IS_UNSEEN} FROM payments WHERE transaction_no = unseen.transaction_no
       ), false) AS stays
       FROM unseen_approvals AS unseen
       WHERE review_at <= now() AND (SELECT pg_try_advisory_xact_lock(:lock))
       ORDER BY review_at LIMIT :limit
     ), dropped AS (
       DELETE FROM unseen_approvals
       WHERE transaction_no = ANY(ARRAY(SELECT transaction_no FROM due WHERE NOT stays))
     ), postponed AS (
       UPDATE unseen_approvals
       SET review_at = CASE WHEN now() - created_at BETWEEN '0' AND '1 day'
                            THEN now() + (now() - created_at) END
       WHERE transaction_no = ANY(ARRAY(SELECT transaction_no FROM due WHERE stays))
     )
     SELECT count(*) AS reviewed FROM due`,
    { lock: FOLD_LOCK, limit: BATCH_SIZE },
  );
  return outcome!.reviewed === BATCH_SIZE;
}

export interface Recount {
  merchantIds: string[];
  /** Earlier days are left as they are, and so are those from which payments were deleted. */
  from: string;
}

export interface Difference {
  merchantId: string;
  /** '*' for all of them, as is `channel`. */
  posId: string;
  day: string;
  channel: string;
  /** The recount less the counter. */
  approvedCount: string;
  approvedAmount: string;
  reversedAmount: string;
  refundedAmount: string;
}

const RECOUNTED = 'merchant_id = ANY(:merchantIds)';

/** What the counters lack: the events, less the journal, less the counters, in one snapshot. */
const DIFFERENCES = `
  SELECT ${KEY}, ${eachFigure((figure) => `sum(${figure}) AS ${figure}`)} FROM (
    ${countersOf(`(
      SELECT merchant_id::text, pos_id::text, at, sale.channel COLLATE "C",
             ${eachFigure((figure) => `sale.${figure}`)}
      FROM payments, sales_of(transaction_no::text) AS sale WHERE ${RECOUNTED}
      UNION ALL
      SELECT merchant_id, pos_id, at, channel, ${eachFigure((figure) => `-${figure}`)}
      FROM sales_journal WHERE ${RECOUNTED})`)}
    UNION ALL
    SELECT ${KEY}, ${eachFigure((figure) => `-${figure}`)} FROM sales_counters WHERE ${RECOUNTED}
  ) AS parts
  WHERE day >= :from AND NOT EXISTS (
    SELECT FROM purged_days WHERE (merchant_id, day) = (parts.merchant_id, parts.day))
  GROUP BY ${KEY} HAVING (${eachFigure((figure) => `sum(${figure})`)}) <> (0, 0, 0, 0)`;

const LIST_DIFFERENCES = `
  SELECT merchant_id AS "merchantId", pos_id AS "posId", to_char(day, 'YYYY-MM-DD') AS day,
         channel, approved_count AS "approvedCount", approved_amount AS "approvedAmount",
         reversed_amount AS "reversedAmount", refunded_amount AS "refundedAmount"
  FROM differences ORDER BY ${KEY}`;

export function checkCounters(session: Session, recount: Recount): Promise<Difference[]> {
  return session.query(`WITH differences AS (${DIFFERENCES}) ${LIST_DIFFERENCES}`, { ...recount });
}

export async function countPurgedDays(session: Session, recount: Recount): Promise<number> {
  const [row] = await session.query<{ count: number }>(
    `SELECT count(*) FROM purged_days WHERE ${RECOUNTED} AND day >= :from`,
    { ...recount },
  );
  return row!.count;
}

/**
 * Adds the differences rather than setting the counters, so sales and folds may go on meanwhile.
 * Only another rebuild must wait, or both would add them. Touching a merchant drops its cache.
 */
export function rebuildCounters(pool: Pool, recount: Recount): Promise<Difference[]> {
  return pool.transaction(async (session) => {
    await session.query('SELECT pg_advisory_xact_lock(:lock)', { lock: REBUILD_LOCK });
    return session.query<Difference>(
      `WITH differences AS (${DIFFERENCES}), raised AS (
         ${raiseBy('SELECT * FROM differences')}
       ), touched AS (
         UPDATE merchants SET name = name WHERE merchant_id IN (SELECT merchant_id FROM differences)
       ) ${LIST_DIFFERENCES}`,
      { ...recount },
    );
  });
}
