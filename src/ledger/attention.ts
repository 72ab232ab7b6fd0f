import type { OrderResult } from './channel-orders';
import type { Session } from './pool';
import { isoTime } from './snapshot-columns';

export interface AttentionItem {
  id: string;
  kind: 'overdueOrder' | 'contradiction';
  since: string;
  orderId: string;
  transactionNo: string;
}

export interface Resolution {
  id: string;
  transactionNo: string;
  result: OrderResult;
  note: string;
}

export const ORDER_TYPE =
  "CASE WHEN refund_no IS NULL THEN 'reversal.requested' ELSE 'refund.requested' END";

const described = (items: string) => `
  SELECT item.id, kind, ${isoTime('since')} AS since, order_id AS "orderId", ${ORDER_TYPE} AS type,
         transaction_no AS "transactionNo", channel_id AS "channelId", approval_no AS "approvalNo",
         refund_no AS "refundNo", amount, state, attempts,
         ${isoTime('accepted_at')} AS "acceptedAt", last_error AS "lastError"
  FROM (${items}) AS item (id, kind, since, order_id)
  JOIN channel_orders ON channel_orders.id = order_id`;

const ORDERS = "SELECT id, 'overdueOrder', created_at, id FROM channel_orders";
const CONTRADICTIONS = "SELECT id, 'contradiction', created_at, order_id FROM contradictions";

/** Oldest first. */
export function listAttention(
  session: Session,
  page: { overdueSeconds: number; limit: number; after?: Pick<AttentionItem, 'since' | 'id'> },
) {
  const rest = `${page.after ? 'AND (created_at, id) > (:since, :id)' : ''}
                ORDER BY created_at, id LIMIT :limit`;
  const items = `
    (${ORDERS} WHERE state = 'PENDING'
       AND created_at <= now() - make_interval(secs => :overdueSeconds) ${rest})
    UNION ALL
    (${CONTRADICTIONS} WHERE NOT EXISTS (SELECT FROM resolutions WHERE attention_id = id) ${rest})`;
  return session.query<AttentionItem>(
    `${described(items)} ORDER BY item.since, item.id LIMIT :limit`,
    { overdueSeconds: page.overdueSeconds, limit: page.limit, ...page.after },
  );
}

/** Whether it is still open or not. */
export async function readAttentionItem(session: Session, id: string) {
  const items = `${ORDERS} WHERE id = :id UNION ALL ${CONTRADICTIONS} WHERE id = :id`;
  const [item] = await session.query<AttentionItem>(described(items), { id });
  return item;
}

export async function flagContradiction(session: Session, orderId: string): Promise<void> {
  await session.query(
    'INSERT INTO contradictions (order_id) VALUES (:orderId) ON CONFLICT DO NOTHING',
    { orderId },
  );
}

export async function readResolution(session: Session, id: string) {
  const [resolution] = await session.query<Resolution>(
    `SELECT attention_id AS id, transaction_no AS "transactionNo", result, note
     FROM resolutions WHERE attention_id = :id`,
    { id },
  );
  return resolution;
}

export async function insertResolution(session: Session, resolution: Resolution): Promise<void> {
  await session.query(
    `INSERT INTO resolutions (attention_id, transaction_no, result, note)
     VALUES (:id, :transactionNo, :result, :note)`,
    { ...resolution },
  );
}
