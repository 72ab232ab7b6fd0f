import type { LedgerSnapshot } from '../model/payment';
import type { Session } from './pool';
import { SNAPSHOT_COLUMNS } from './snapshot-columns';

export interface OrderKey {
  posId: string;
  orderNo: string;
}

export interface ReadPayment extends LedgerSnapshot {
  /** Pending and past its deadline, so not an answer until the funnel has seen it. */
  overdue: boolean;
}

export interface LockedRow extends ReadPayment {
  merchantId: string;
  description: string | null;
  channels: string[];
}

export const OVERDUE = "status = 'PENDING' AND expires_at <= clock_timestamp()";

export function readPayments(session: Session, transactionNos: string[]) {
  return session.query<ReadPayment>(
    `SELECT ${SNAPSHOT_COLUMNS}, ${OVERDUE} AS overdue
     FROM payments WHERE transaction_no = ANY(string_to_array(:numbers, ','))`,
    { numbers: transactionNos.join(',') },
  );
}

/** The subquery makes the deadline be judged after any wait for the lock. */
export async function lockPayment(session: Session, transactionNo: string) {
  const [row] = await session.query<LockedRow>(
    `SELECT ${SNAPSHOT_COLUMNS}, ${OVERDUE} AS overdue,
            merchant_id AS "merchantId", description, channels
     FROM (SELECT * FROM payments WHERE transaction_no = :transactionNo FOR UPDATE) AS locked`,
    { transactionNo },
  );
  return row;
}

/** The orders that are held now. `transactionNo` is null for one that is barred. */
export function readOrders(session: Session, orders: OrderKey[]) {
  return session.query<OrderKey & { transactionNo: string | null }>(
    `SELECT pos_id AS "posId", order_no AS "orderNo", transaction_no AS "transactionNo"
     FROM unnest(:posIds::text[], :orderNos::text[]) AS wanted (pos_id, order_no)
     JOIN order_numbers USING (pos_id, order_no)
     WHERE held_until > now()`,
    {
      posIds: orders.map((order) => order.posId),
      orderNos: orders.map((order) => order.orderNo),
    },
  );
}
