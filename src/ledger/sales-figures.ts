// Every figure is its stored counter plus what still waits in the journal, read in one statement.
import { type Days, DAYS_END, DAYS_START, PAGE_LIMIT } from './payment-lists';
import type { Session } from './pool';

const JOURNAL = `sales_journal
  WHERE merchant_id = :merchantId AND at >= ${DAYS_START} AND at < ${DAYS_END}`;

const FIGURES = 'approved_count, approved_amount, reversed_amount, refunded_amount';

const SUMS = `
  coalesce(sum(approved_count), 0) AS "approvedCount",
  coalesce(sum(approved_amount), 0) AS "approvedAmount",
  coalesce(sum(reversed_amount), 0) AS "reversedAmount",
  coalesce(sum(refunded_amount), 0) AS "refundedAmount",
  coalesce(sum(approved_amount - reversed_amount - refunded_amount), 0) AS "netAmount"`;

export interface TotalsQuery {
  merchantId: string;
  days: Days;
  posId?: string;
  channel?: string;
}

/** As JSON text: a sum of amounts can be more than a double holds exactly. */
export async function readTotals(session: Session, query: TotalsQuery): Promise<string> {
  const [row] = await session.query<{ json: string }>(
    `WITH sales AS (
       SELECT * FROM (
         SELECT channel, ${FIGURES} FROM sales_counters
         WHERE merchant_id = :merchantId AND pos_id = :posId AND day BETWEEN :from AND :to
           AND channel <> '*'
         UNION ALL
         SELECT channel, ${FIGURES} FROM ${JOURNAL} AND :posId IN ('*', pos_id)
       ) AS both_parts
       WHERE :channel IN ('*', channel) AND (${FIGURES}) <> (0, 0, 0, 0)
     )
     SELECT row_to_json(totals)::text AS json FROM (
       SELECT ${SUMS}, (
         SELECT coalesce(json_object_agg(channel, figures ORDER BY channel), '{}') FROM (
           SELECT channel, to_jsonb(sums) - 'channel' AS figures
           FROM (SELECT channel, ${SUMS} FROM sales GROUP BY channel) AS sums
         ) AS channels
       ) AS "byChannel"
       FROM sales
     ) AS totals`,
    { ...query, ...query.days, posId: query.posId ?? '*', channel: query.channel ?? '*' },
  );
  return row!.json;
}

export interface TerminalSales {
  posId: string;
  name: string | null;
  disabled: boolean;
  approvedCount: number;
  approvedAmount: number;
}

export interface TerminalsQuery {
  merchantId: string;
  /** One day. */
  days: Days;
  sort: 'sales' | 'posId';
  after?: [approvedAmount: number, posId: string];
  limit: number;
}

const COUNTERS = `sales_counters WHERE merchant_id = :merchantId AND day = :from AND channel = '*'`;

/** The figures of the terminals in `listed`. */
const salesOf = (listed: string) => `
  SELECT pos_id,
         coalesce(stored.approved_count, 0) + coalesce(recent.approved_count, 0) AS approved_count,
         coalesce(stored.approved_amount, 0) + coalesce(recent.approved_amount, 0) AS approved_amount
  FROM (${listed}) AS listed LEFT JOIN recent USING (pos_id) LEFT JOIN LATERAL (
    SELECT approved_count, approved_amount FROM sales_counters
    WHERE (merchant_id, pos_id, day, channel) = (:merchantId, listed.pos_id, :from, '*') OFFSET 0
  ) AS stored ON true`;

const BY_POS_ID = salesOf(
  `SELECT pos_id::text FROM terminals WHERE merchant_id = :merchantId AND pos_id > :afterId
   ORDER BY terminals.pos_id ${PAGE_LIMIT}`,
);

const RANKED_NEXT = `approved_count > 0 AND (-approved_amount, pos_id) > (:afterRank, :afterId)`;

/** The index ranks the terminals with nothing in the journal, and the others are merged in. */
const BY_SALES = `
  (SELECT pos_id, approved_count, approved_amount FROM ${COUNTERS}
   AND pos_id NOT IN (SELECT pos_id FROM recent) AND ${RANKED_NEXT}
   ORDER BY -approved_amount, pos_id ${PAGE_LIMIT})
  UNION ALL
  SELECT * FROM (${salesOf('SELECT pos_id FROM recent')}) AS busy WHERE ${RANKED_NEXT}`;

export function listTerminalSales(session: Session, query: TerminalsQuery) {
  const ranked = query.sort === 'sales';
  const [afterAmount, afterId] = query.after ?? [Infinity, ''];
  return session.query<TerminalSales>(
    `WITH recent AS MATERIALIZED (
       SELECT pos_id, sum(approved_count) AS approved_count, sum(approved_amount) AS approved_amount
       FROM ${JOURNAL} GROUP BY pos_id
     )
     SELECT pos_id AS "posId", name, disabled, approved_count::bigint AS "approvedCount",
            approved_amount::bigint AS "approvedAmount"
     FROM (
       SELECT * FROM (${ranked ? BY_SALES : BY_POS_ID}) AS candidates
       ORDER BY ${ranked ? '-approved_amount,' : ''} pos_id ${PAGE_LIMIT}
     ) AS page, LATERAL (
       SELECT name, disabled FROM terminals WHERE pos_id = page.pos_id OFFSET 0
     ) AS terminal`,
    { ...query, ...query.days, afterRank: String(-afterAmount), afterId },
  );
}
