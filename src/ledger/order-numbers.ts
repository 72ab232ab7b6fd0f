import type { Session } from './pool';

export interface OrderKey {
  posId: string;
  orderNo: string;
}

/**
 * The order numbers that are held now. `transactionNo` is null for one that is barred. OFFSET
 * makes the kept plan look each one up, however small the table was when it was made.
 */
export function readOrderNumbers(session: Session, orders: OrderKey[]) {
  return session.query<OrderKey & { transactionNo: string | null }>(
    `SELECT pos_id AS "posId", order_no AS "orderNo", transaction_no AS "transactionNo"
     FROM unnest(:posIds::text[], :orderNos::text[]) AS wanted (pos_id, order_no), LATERAL (
       SELECT transaction_no, held_until FROM order_numbers
       WHERE pos_id = wanted.pos_id AND order_no = wanted.order_no OFFSET 0
     ) AS held
     WHERE held_until > now()`,
    {
      posIds: orders.map((order) => order.posId),
      orderNos: orders.map((order) => order.orderNo),
    },
  );
}

/**
 * The payment that an order number names. If there is none, the number is barred for an hour. It
 * is one statement on the row that a creation claims, so exactly one of the two comes first.
 */
export async function findOrBar(session: Session, order: OrderKey): Promise<string | null> {
  const namesPayment = 'held.held_until > now() AND held.transaction_no IS NOT NULL';
  const [row] = await session.query<{ transactionNo: string | null }>(
    `INSERT INTO order_numbers AS held (pos_id, order_no, held_until)
     VALUES (:posId, :orderNo, now() + interval '1 hour')
     ON CONFLICT (pos_id, order_no) DO UPDATE SET
       transaction_no = CASE WHEN ${namesPayment} THEN held.transaction_no END,
       held_until = CASE WHEN ${namesPayment} THEN held.held_until ELSE excluded.held_until END
     RETURNING transaction_no AS "transactionNo"`,
    { ...order },
  );
  return row!.transactionNo;
}
