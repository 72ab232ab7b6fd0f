import type { Session } from './pool';

export interface Reversal {
  transactionNo: string;
  channelId: string;
  approvalNo: string;
  amount: number;
}

export async function queueReversal(session: Session, reversal: Reversal): Promise<void> {
  await session.query(
    `INSERT INTO channel_orders (transaction_no, channel_id, approval_no, amount)
     VALUES (:transactionNo, :channelId, :approvalNo, :amount)`,
    { ...reversal },
  );
}
