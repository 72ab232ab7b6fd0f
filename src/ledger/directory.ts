import { type Entries, ENTRY_KINDS, type EntryKind, type WithKeys } from '../model/directory';
import { type Position, POSITION_COLUMNS, writtenSince } from './changes';
import { millisecondsOf } from './clock';
import type { Session } from './pool';

/** Each kind's fields, the id first. A kind is named as its table is. */
const FIELDS = {
  channels: ['channelId', 'name', 'notifyUrl', 'disabled'],
  merchants: ['merchantId', 'name', 'channels', 'currency', 'timeZone', 'qr', 'disabled'],
  terminals: ['posId', 'merchantId', 'name', 'networks', 'networkWrites', 'trace', 'disabled'],
} as const satisfies { [Kind in EntryKind]: (keyof Entries[Kind])[] };

const INVALID_PARAMETER_VALUE = '22023';

const columnOf = (field: string) => field.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`);
const idColumn = (kind: EntryKind) => columnOf(FIELDS[kind][0]);
const selectList = (kind: EntryKind) =>
  FIELDS[kind].map((field) => `${columnOf(field)} AS "${field}"`).join(', ');

export type DirectoryIds = Position & Record<EntryKind, string[]>;

/**
 * The ids of all entries or, up to `limit` of each kind, of those changed since a position. One
 * statement, so the kinds agree. As one text each, which is the quickest to send and to split.
 */
export async function readIds(session: Session, changed?: { since: Position; limit: number }) {
  const idsOf = (kind: EntryKind) => {
    const select = `SELECT ${idColumn(kind)} AS id FROM ${kind}`;
    const rows = changed ? `${writtenSince(select, 'changed_xid')} LIMIT :limit` : select;
    return `(SELECT string_agg(id, ' ') FROM (${rows}) AS entry) AS ${kind}`;
  };
  const [row] = await session.query<Position & Record<EntryKind, string | null>>(
    `SELECT ${POSITION_COLUMNS}, ${ENTRY_KINDS.map(idsOf).join(', ')}`,
    { since: changed?.since.pgSnapshot, limit: changed?.limit },
  );
  const lists = ENTRY_KINDS.map((kind) => [kind, row![kind]?.split(' ') ?? []]);
  return { ...row, ...Object.fromEntries(lists) } as DirectoryIds;
}

export async function readEntries<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  ids: string[],
) {
  const [row] = await session.query<{ entries: WithKeys<Entries[Kind]>[] | null }>(
    `SELECT json_agg(entry) AS entries FROM (
       SELECT ${selectList(kind)}, keys FROM ${kind}
       WHERE ${idColumn(kind)} = ANY(string_to_array(:ids, ' '))
     ) AS entry`,
    { ids: ids.join(' ') },
  );
  return row!.entries ?? [];
}

export async function readEntry<Kind extends EntryKind>(session: Session, kind: Kind, id: string) {
  const [entry] = await session.query<Entries[Kind]>(
    `SELECT ${selectList(kind)} FROM ${kind} WHERE ${idColumn(kind)} = :id`,
    { id },
  );
  return entry;
}

export interface Listing {
  /** Part of an id or a name, in any letter case. */
  search?: string;
  merchantId?: string;
  /** The id that the previous page ended with. */
  cursor?: string;
  limit: number;
}

export function listEntries<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  listing: Listing,
) {
  const id = idColumn(kind);
  const holdsSearch = (column: string) => `strpos(lower(${column}), lower(:search)) > 0`;
  const conditions = [
    `${id} > :cursor`,
    listing.merchantId && 'merchant_id = :merchantId',
    listing.search && `(${holdsSearch(id)} OR ${holdsSearch('name')})`,
  ];
  return session.query<Entries[Kind]>(
    `SELECT ${selectList(kind)} FROM ${kind} WHERE ${conditions.filter(Boolean).join(' AND ')}
     ORDER BY ${id} LIMIT :limit`,
    { ...listing, cursor: listing.cursor ?? '' },
  );
}

/** Skips those whose id is taken, and returns how many were inserted. */
export async function insertEntries<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  entries: { entry: Entries[Kind]; keyValue: string }[],
) {
  const fields: readonly string[] = FIELDS[kind];
  const columns = fields.map(columnOf);
  const rows = entries.map(({ entry, keyValue }) => ({
    ...Object.fromEntries(fields.map((field, at) => [columns[at]!, Reflect.get(entry, field)])),
    keys: [{ value: keyValue, untilMs: null }],
  }));
  const inserted = await session.query(
    `INSERT INTO ${kind} (${columns.join(', ')}, keys)
     SELECT ${columns.join(', ')}, keys FROM json_populate_recordset(NULL::${kind}, :rows)
     ON CONFLICT DO NOTHING
     RETURNING 1`,
    { rows: JSON.stringify(rows) },
  );
  return inserted.length;
}

/** Sets the fields that `changes` has. Those of `qr` are merged with the stored ones. */
export async function updateEntry<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  id: string,
  changes: Record<string, unknown>,
) {
  const fields: readonly string[] = FIELDS[kind];
  const assignments = fields
    .filter((field) => changes[field] !== undefined)
    .map((field) => (field === 'qr' ? 'qr = qr || :qr' : `${columnOf(field)} = :${field}`));
  if (assignments.length === 0) return readEntry(session, kind, id);
  const [entry] = await session.query<Entries[Kind]>(
    `UPDATE ${kind} SET ${assignments.join(', ')} WHERE ${idColumn(kind)} = :id
     RETURNING ${selectList(kind)}`,
    { ...changes, id },
  );
  return entry;
}

/**
 * Adds a key, and ends the others within `overlapSeconds` (null leaves them as they are). All of
 * them keep their overlap, so that repeating a rotation whose reply was lost locks nobody out.
 */
export async function addKey<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  id: string,
  keyValue: string,
  overlapSeconds: number | null,
) {
  const nowMs = `floor(${millisecondsOf('now()')})::bigint`;
  const [entry] = await session.query<Entries[Kind]>(
    `UPDATE ${kind} SET keys = (
       SELECT coalesce(jsonb_agg(kept), '[]') || :added::jsonb FROM (
         SELECT value, least("untilMs", ${nowMs} + :overlapSeconds::bigint * 1000) AS "untilMs"
         FROM jsonb_to_recordset(keys) AS stored (value text, "untilMs" bigint)
       ) AS kept WHERE "untilMs" IS NULL OR "untilMs" > ${nowMs}
     )
     WHERE ${idColumn(kind)} = :id
     RETURNING ${selectList(kind)}`,
    { id, overlapSeconds, added: JSON.stringify([{ value: keyValue, untilMs: null }]) },
  );
  return entry;
}

/** The server's list of zones is not this process's. Not for use inside a transaction. */
export function knowsTimeZone(session: Session, timeZone: string): Promise<boolean> {
  return session.query('SELECT now() AT TIME ZONE :timeZone', { timeZone }).then(
    () => true,
    (error: { code?: string }) => {
      if (error.code === INVALID_PARAMETER_VALUE) return false;
      throw error;
    },
  );
}

/** Holds off other imports until the transaction ends. Returns the ledger's id. */
export async function beginImport(transaction: Session): Promise<string> {
  // An import works on its file between statements, and holds no lock that a payment needs.
  await transaction.query("SET LOCAL idle_in_transaction_session_timeout = '5min'");
  const [ledger] = await transaction.query<{ id: string }>(
    `SELECT id, pg_advisory_xact_lock(hashtext('tillgate import')) FROM ledger`,
  );
  return ledger!.id;
}
