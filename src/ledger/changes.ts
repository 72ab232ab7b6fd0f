import type { LedgerSnapshot } from '../model/payment';
import { EPOCH, millisecondsOf } from './clock';
import type { Session } from './pool';
import { SNAPSHOT_COLUMNS } from './snapshot-columns';

/** A moment in the ledger's history: everything committed by `atMs` is visible in `pgSnapshot`. */
export interface Position {
  epoch: string;
  atMs: number;
  pgSnapshot: string;
}

/** `now()` is fixed before the statement's snapshot is taken; `statement_timestamp()` is not. */
export const POSITION_COLUMNS = `
  ${EPOCH} AS epoch,
  floor(${millisecondsOf('now()')}) AS "atMs",
  pg_current_snapshot()::text AS "pgSnapshot"`;

/**
 * Selects the rows written by transactions that the snapshot `:since` could not see. Serial ids
 * would not do, as they commit out of order, nor would `xmin`, which stalls behind any long
 * transaction. The upper bound leaves out ids that came in a dump from another server.
 */
export const writtenSince = (select: string, xidColumn: string) => `
  ${select} WHERE ${xidColumn} >= pg_snapshot_xmax(:since::pg_snapshot)
              AND ${xidColumn} < pg_snapshot_xmax(pg_current_snapshot())
  UNION ALL
  ${select} WHERE ${xidColumn} = ANY(ARRAY(SELECT pg_snapshot_xip(:since::pg_snapshot)))`;

export async function readPosition(session: Session): Promise<Position> {
  const [position] = await session.query<Position>(`SELECT ${POSITION_COLUMNS}`);
  return position!;
}

export interface PaymentChanges extends Position {
  /** Null if more than `limit` changes were made. */
  payments: LedgerSnapshot[] | null;
  /** Merchants whose payments or refunds changed. */
  sold: string[];
  /** Merchants who were edited, or whose terminals were. Both lists are cut one over `limit`. */
  edited: string[];
}

const merchantsChangedIn = (table: string) =>
  writtenSince(`SELECT merchant_id::text FROM ${table}`, 'changed_xid');

/** One statement, so that the rows are exactly those of the position that comes with them. */
export async function readPaymentChanges(session: Session, since: Position, limit: number) {
  const [changes] = await session.query<PaymentChanges>(
    `WITH changed AS (
       SELECT ARRAY(
         ${writtenSince('SELECT transaction_no FROM payment_events', 'xid')}
         LIMIT :limit + 1
       ) AS numbers
     )
     SELECT ${POSITION_COLUMNS},
            CASE WHEN cardinality(numbers) <= :limit THEN (
              SELECT coalesce(json_agg(snapshot), '[]') FROM (
                SELECT ${SNAPSHOT_COLUMNS} FROM payments WHERE transaction_no = ANY(numbers)
              ) AS snapshot
            ) END AS payments,
            ARRAY(
              SELECT DISTINCT merchant_id::text FROM payments WHERE transaction_no = ANY(numbers)
              UNION ALL ${merchantsChangedIn('channel_orders')} LIMIT :limit + 1
            ) AS sold,
            ARRAY(
              ${merchantsChangedIn('merchants')}
              UNION ALL ${merchantsChangedIn('terminals')} LIMIT :limit + 1
            ) AS edited
     FROM changed`,
    { since: since.pgSnapshot, limit },
  );
  return changes!;
}
