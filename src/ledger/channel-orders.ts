// An order's life in its payment's transactions. `order-delivery.ts` has its way to the channel.
import type { Session } from './pool';

export type OrderResult = 'SUCCEEDED' | 'FAILED';

export interface NewOrder {
  transactionNo: string;
  channelId: string;
  approvalNo: string;
  /** Null for a reversal. */
  refundNo: string | null;
  amount: number;
}

export interface Order extends NewOrder {
  id: string;
  state: 'PENDING' | OrderResult;
}

export const ORDER_COLUMNS = `
  id, transaction_no AS "transactionNo", channel_id AS "channelId", approval_no AS "approvalNo",
  refund_no AS "refundNo", amount, state`;

export async function queueOrder(session: Session, order: NewOrder): Promise<void> {
  await session.query(
    `INSERT INTO channel_orders (transaction_no, channel_id, approval_no, refund_no, amount)
     VALUES (:transactionNo, :channelId, :approvalNo, :refundNo, :amount)`,
    { ...order },
  );
}

export function readChannelOrders(session: Session, transactionNo: string) {
  return session.query<Order>(
    `SELECT ${ORDER_COLUMNS} FROM channel_orders WHERE transaction_no = :transactionNo`,
    { transactionNo },
  );
}

/** Also ends their delivery: a result may overtake the channel's 2xx. */
export async function settleOrders(session: Session, orders: Order[], result: OrderResult) {
  if (orders.length === 0) return;
  await session.query(
    `UPDATE channel_orders
     SET state = :result, settled_at = clock_timestamp(), due_at = NULL, sending = false
     WHERE id = ANY(:ids) AND state = 'PENDING'`,
    { ids: orders.map((order) => order.id), result },
  );
}
