import type { Order } from './channel-orders';
import { type Days, DAYS_END, DAYS_START, PAGE_LIMIT } from './payment-lists';
import type { Session } from './pool';
import { isoTime } from './snapshot-columns';

export interface ListedRefund {
  id: string;
  transactionNo: string;
  posId: string;
  orderNo: string;
  refundNo: string;
  amount: number;
  currency: string;
  channel: string;
  state: Order['state'];
  requestedAt: string;
  settledAt: string | null;
}

interface RefundQuery {
  merchantId: string;
  days: Days;
  after?: [requestedAtMs: number, id: string];
  limit: number;
}

const BEFORE_ALL_IDS = '00000000-0000-0000-0000-000000000000';

export function listRefunds(session: Session, { merchantId, days, after, limit }: RefundQuery) {
  return session.query<ListedRefund>(
    `SELECT id, transaction_no AS "transactionNo", pos_id AS "posId", order_no AS "orderNo",
            refund_no AS "refundNo", amount, currency, channel_id AS channel, state,
            ${isoTime('created_at')} AS "requestedAt", ${isoTime('settled_at')} AS "settledAt"
     FROM channel_orders AS refund, LATERAL (
       SELECT pos_id, order_no, currency FROM payments
       WHERE transaction_no = refund.transaction_no OFFSET 0
     ) AS payment
     WHERE merchant_id = :merchantId AND refund_no IS NOT NULL AND created_at >= ${DAYS_START}
       AND (created_at, id) < (least(${DAYS_END}, :afterTime), :afterId)
     ORDER BY created_at DESC, id DESC ${PAGE_LIMIT}`,
    {
      merchantId,
      ...days,
      afterTime: after ? new Date(after[0]).toISOString() : null,
      afterId: after?.[1] ?? BEFORE_ALL_IDS,
      limit,
    },
  );
}
