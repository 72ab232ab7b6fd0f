import { EPOCH } from './clock';
import type { Session } from './pool';

export interface ServedSample {
  transactionNo: string;
  version: number;
  /** What the ledger had committed a second before the answer was given. */
  epoch: string;
  pgSnapshot: string;
}

/**
 * The samples that had a later version by then. Visibility says when a change was committed, which
 * an event's own time does not: its transaction may have stayed open for minutes.
 */
export function findStale(session: Session, samples: ServedSample[]) {
  return session.query<Pick<ServedSample, 'transactionNo' | 'version'>>(
    `SELECT "transactionNo", version
     FROM json_to_recordset(:samples)
       AS sample ("transactionNo" text, version int, epoch text, "pgSnapshot" pg_snapshot)
     WHERE epoch = ${EPOCH} AND (
       SELECT bool_or(pg_visible_in_snapshot(xid, "pgSnapshot")) FROM payment_events
       WHERE transaction_no = "transactionNo" AND status_version > version)`,
    { samples: JSON.stringify(samples) },
  );
}
