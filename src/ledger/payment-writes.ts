// Every statement that changes a payment. Only the funnel may import this file.
import type { LedgerSnapshot } from '../model/payment';
import { type Transition, TRANSITIONS } from '../model/states';
import type { Session } from './pool';
import { SNAPSHOT_COLUMNS } from './snapshot-columns';

export interface NewPayment {
  transactionNo: string;
  merchantId: string;
  posId: string;
  orderNo: string;
  amount: number;
  description: string | null;
  ttlSeconds: number;
}

export interface Changes {
  approval?: { channel: string; approvalNo: string };
  refundedAmount?: number;
}

/**
 * Claims the order number and inserts the payment in one statement, so that of several racing
 * repeats exactly one inserts. Returns nothing if the order number or the transaction number is
 * taken.
 */
export async function insertPayment(session: Session, payment: NewPayment) {
  try {
    const [row] = await session.query<LedgerSnapshot>(
      `WITH times AS (
         SELECT created_at, created_at + make_interval(secs => :ttlSeconds) AS expires_at
         FROM date_trunc('milliseconds', now()) AS created_at
       ), claim AS (
         INSERT INTO order_numbers AS held (pos_id, order_no, transaction_no, held_until)
         SELECT :posId, :orderNo, :transactionNo, expires_at + interval '1 hour' FROM times
         ON CONFLICT (pos_id, order_no) DO UPDATE
           SET transaction_no = excluded.transaction_no, held_until = excluded.held_until
           WHERE held.held_until <= now()
         RETURNING pos_id, order_no, transaction_no
       )
       INSERT INTO payments (transaction_no, merchant_id, pos_id, order_no, amount, currency,
                             description, channels, created_at, expires_at)
       SELECT transaction_no, merchant_id, pos_id, order_no, :amount, currency, :description,
              ARRAY(SELECT channel_id::text FROM channels
                    WHERE channel_id = ANY(merchants.channels) AND NOT disabled),
              created_at, expires_at
       FROM claim, times, merchants WHERE merchant_id = :merchantId
       RETURNING ${SNAPSHOT_COLUMNS}`,
      { ...payment },
    );
    return row;
  } catch (error) {
    if ((error as { constraint?: string }).constraint === 'payments_pkey') return undefined;
    throw error;
  }
}

/** Returns nothing if the payment is not in a state that the transition starts from. */
export async function applyTransition(
  session: Session,
  transactionNo: string,
  { from, fromStages, status, stage }: Transition,
  { approval, refundedAmount }: Changes,
) {
  const assignments = [
    // Naming the column would run the sales trigger.
    status !== from && 'status = :status',
    stage && 'stage = :stage',
    approval && 'channel = :channel, approval_no = :approvalNo, approved_at = clock_timestamp()',
    refundedAmount && 'refunded_amount = :refundedAmount',
  ];
  const [row] = await session.query<LedgerSnapshot>(
    `UPDATE payments SET ${assignments.filter(Boolean).join(', ')}
     WHERE transaction_no = :transactionNo AND status = :from
       ${fromStages ? 'AND stage = ANY(:fromStages)' : ''}
     RETURNING ${SNAPSHOT_COLUMNS}`,
    { transactionNo, from, fromStages, status, stage, refundedAmount, ...approval },
  );
  return row;
}

/** Skips locked rows: their holder may be an approval, and a batch must not wait for one row. */
export function expireOverdue(session: Session, limit: number, transactionNos?: string[]) {
  return session.query<LedgerSnapshot>(
    `UPDATE payments SET status = :status, stage = :stage
     WHERE transaction_no = ANY(ARRAY(
       SELECT transaction_no::text FROM payments
       WHERE status = '${TRANSITIONS.expire.from}' AND expires_at <= now()
         ${transactionNos ? 'AND transaction_no = ANY(:transactionNos)' : 'ORDER BY expires_at'}
       LIMIT :limit FOR UPDATE SKIP LOCKED))
     RETURNING ${SNAPSHOT_COLUMNS}`,
    { ...TRANSITIONS.expire, limit, transactionNos },
  );
}
