import type { Session } from './pool';

export interface WalletTask {
  type: 'approved' | 'declined' | 'reversed';
  transactionNo: string;
  approvalNo: string;
  amount: number;
}

/**
 * What the `sandbox` channel should report now, by each amount's last two digits. An approval
 * number is the same on every node, so two nodes reporting it make a repeat.
 */
export function readWalletTasks(session: Session, delaySeconds: number, limit: number) {
  const task = (type: string, approvalNo = 'right(transaction_no, 8)') => `
    SELECT ${type} AS type, transaction_no AS "transactionNo", ${approvalNo} AS "approvalNo", amount
    FROM payments WHERE 'sandbox' = ANY (channels)`;
  const unreported = (types: string) => `NOT EXISTS (
    SELECT FROM channel_events AS event WHERE event.transaction_no = payments.transaction_no
      AND channel_id = 'sandbox' AND type IN (${types}))`;
  const delay = 'make_interval(secs => :delaySeconds)';
  const sequel = "amount % 100 IN (3, 4) AND expires_at > now() - interval '1 hour'";

  return session.query<WalletTask>(
    `${task("CASE amount % 100 WHEN 1 THEN 'declined' ELSE 'approved' END")}
       AND status = 'PENDING' AND expires_at > now() AND created_at <= now() - ${delay}
       AND amount % 100 NOT IN (2, 4) AND ${unreported("'approved', 'declined'")}
     UNION ALL
     ${task("'reversed'", 'approval_no')} AND ${sequel} AND amount % 100 = 3
       AND status = 'APPROVED' AND channel = 'sandbox' AND approved_at <= now() - ${delay}
       AND ${unreported("'reversed'")}
     UNION ALL
     ${task("'approved'")} AND ${sequel} AND amount % 100 = 4
       AND (status = 'EXPIRED' OR expires_at <= now()) AND ${unreported("'approved'")}
     LIMIT :limit`,
    { delaySeconds, limit },
  );
}
