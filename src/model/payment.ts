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

// The ledger writes the fields in one order with nothing escaped, and reading them by that takes a
// quarter of the time of JSON.parse, on every poll over TCP.
const TEXT = '"([^"]*)"';
const NUMBER = '(\\d+)';
const TEXT_OR_NULL = `(?:null|${TEXT})`;
const SNAPSHOT_JSON = new RegExp(
  `^\\{"transactionNo":${TEXT},"posId":${TEXT},"orderNo":${TEXT},"status":${TEXT},` +
    `"stage":${TEXT},"responseCode":${TEXT},"statusVersion":\\d+,"amount":${NUMBER},` +
    `"refundedAmount":${NUMBER},"currency":${TEXT},"channel":${TEXT_OR_NULL},` +
    `"approvalNo":${TEXT_OR_NULL},"createdAt":${TEXT},"approvedAt":${TEXT_OR_NULL},` +
    `"expiresAt":${TEXT}\\}$`,
);

export function paymentOf({ json, version }: Snapshot): Payment {
  const fields = SNAPSHOT_JSON.exec(json);
  if (!fields) throw new Error('A snapshot is not in the form that the ledger writes.');
  return {
    transactionNo: fields[1]!,
    posId: fields[2]!,
    orderNo: fields[3]!,
    status: fields[4] as Status,
    stage: fields[5] as Stage,
    responseCode: fields[6]!,
    statusVersion: version,
    amount: Number(fields[7]),
    refundedAmount: Number(fields[8]),
    currency: fields[9]!,
    channel: fields[10] ?? null,
    approvalNo: fields[11] ?? null,
    createdAt: fields[12]!,
    approvedAt: fields[13] ?? null,
    expiresAt: fields[14]!,
  };
}
