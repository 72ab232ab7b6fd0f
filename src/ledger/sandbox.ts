import type { Session } from './pool';

/** Pending payments that the sandbox's wallet has had in front of it for `seconds`. */
export function readWaitingForWallet(session: Session, seconds: number, limit: number) {
  return session.query<{ transactionNo: string; amount: number }>(
    `SELECT transaction_no AS "transactionNo", amount FROM payments
     WHERE status = 'PENDING' AND expires_at > now() AND 'sandbox' = ANY(channels)
       AND created_at <= now() - make_interval(secs => :seconds)
     ORDER BY expires_at LIMIT :limit`,
    { seconds, limit },
  );
}
