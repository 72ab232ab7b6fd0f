import { ORDER_TYPE } from './attention';
import { OVERDUE, type ReadPayment } from './payment-reads';
import type { Session } from './pool';
import { isoTime, SNAPSHOT_COLUMNS } from './snapshot-columns';

export interface HistoryRow extends ReadPayment {
  merchantId: string;
  description: string | null;
  pollCount: number;
  resultSeenAt: string | null;
  events: object[];
}

/** Each source of history: its kind, table, time and fields. */
const SOURCES = [
  [
    'change',
    'payment_events',
    'at',
    `status_version AS "statusVersion", status, stage, refunded_amount AS "refundedAmount",
     channel, approval_no AS "approvalNo"`,
  ],
  [
    'channelEvent',
    'channel_events',
    'at',
    `channel_id AS "channelId", type, approval_no AS "approvalNo", refund_no AS "refundNo",
     amount, outcome`,
  ],
  [
    'order',
    'channel_orders',
    'created_at',
    `id, ${ORDER_TYPE} AS type, channel_id AS "channelId", approval_no AS "approvalNo",
     refund_no AS "refundNo", amount, state, attempts, last_error AS "lastError",
     ${isoTime('accepted_at')} AS "acceptedAt", ${isoTime('settled_at')} AS "settledAt"`,
  ],
  ['resolution', 'resolutions', 'at', 'attention_id AS id, result, note'],
] as const;

const EVENTS = SOURCES.map(
  ([kind, table, time, fields]) =>
    `SELECT ${time} AS at, (
       SELECT to_json(event) FROM (
         SELECT '${kind}' AS kind, ${isoTime(time)} AS at, ${fields}
       ) AS event
     ) AS event
     FROM ${table} WHERE transaction_no = :transactionNo`,
).join(' UNION ALL ');

/** One statement, so that the payment and its history agree. */
export async function readHistory(session: Session, transactionNo: string) {
  const [row] = await session.query<HistoryRow>(
    `SELECT ${SNAPSHOT_COLUMNS}, ${OVERDUE} AS overdue, merchant_id AS "merchantId", description,
            coalesce(poll_count, 0) AS "pollCount", ${isoTime('result_seen_at')} AS "resultSeenAt",
            (SELECT json_agg(event ORDER BY at) FROM (${EVENTS}) AS history) AS events
     FROM payments LEFT JOIN poll_counts USING (transaction_no)
     WHERE transaction_no = :transactionNo`,
    { transactionNo },
  );
  return row;
}
