import type { Session } from './pool';

export type Outcome = 'applied' | 'ignored' | 'reversing';

export interface Report {
  channelId: string;
  type: string;
  approvalNo: string | null;
  refundNo: string | null;
}

/** What channels have said of a payment so far, each thing once. */
export function readReports(session: Session, transactionNo: string) {
  return session.query<Report>(
    `SELECT DISTINCT channel_id AS "channelId", type,
            approval_no AS "approvalNo", refund_no AS "refundNo"
     FROM channel_events WHERE transaction_no = :transactionNo`,
    { transactionNo },
  );
}

export async function insertChannelEvent(
  session: Session,
  event: Report & { transactionNo: string; amount: number | null; outcome: Outcome },
): Promise<void> {
  await session.query(
    `INSERT INTO channel_events
       (transaction_no, channel_id, type, approval_no, refund_no, amount, outcome)
     VALUES (:transactionNo, :channelId, :type, :approvalNo, :refundNo, :amount, :outcome)`,
    { ...event },
  );
}
