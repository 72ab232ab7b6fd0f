import type { LedgerSnapshot } from '../model/payment';
import { millisecondsOf } from './clock';
import type { Session } from './pool';
import { SNAPSHOT_COLUMNS } from './snapshot-columns';

export interface ReadPayment extends LedgerSnapshot {
  /** Pending and past its deadline, so not an answer until the funnel has seen it. */
  overdue: boolean;
}

export interface LockedRow extends ReadPayment {
  merchantId: string;
  description: string | null;
  channels: string[];
  /** The ledger's time once the lock was held. */
  nowMs: number;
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
            merchant_id AS "merchantId", description, channels,
            ${millisecondsOf('clock_timestamp()')} AS "nowMs"
     FROM (SELECT * FROM payments WHERE transaction_no = :transactionNo FOR UPDATE) AS locked`,
    { transactionNo },
  );
  return row;
}
