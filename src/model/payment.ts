import type { Stage, Status } from './states';

/** A payment as a POS sees it. */
export interface Payment {
  transactionNo: string;
  posId: string;
  orderNo: string;
  status: Status;
  stage: Stage;
  responseCode: string;
  statusVersion: number;
  amount: number;
  refundedAmount: number;
  currency: string;
  channel: string | null;
  approvalNo: string | null;
  createdAt: string;
  approvedAt: string | null;
  expiresAt: string;
}

/** One committed state of a payment, in the form in which HTTP sends it. */
export interface Snapshot {
  readonly version: number;
  readonly pending: boolean;
  /** The payment as JSON, all ASCII. */
  readonly json: string;
}

/** A snapshot from the ledger, with what the cache needs to file it. */
export interface LedgerSnapshot extends Snapshot {
  readonly transactionNo: string;
  readonly posId: string;
  readonly deadlineMs: number;
}

export interface PaymentKey {
  readonly posId: string;
  readonly transactionNo: string;
}

export const paymentOf = (snapshot: Snapshot) => JSON.parse(snapshot.json) as Payment;
