import type { Entries, EntryKind, WithKeys } from '../model/directory';
import { type Position, POSITION_COLUMNS, writtenSince } from './changes';
import { millisecondsOf } from './clock';
import type { Session } from './pool';

/** Each kind's fields, the id first. A kind is named as its table is. */
const FIELDS = {
  channels: ['channelId', 'name', 'notifyUrl', 'disabled'],
  merchants: ['merchantId', 'name', 'channels', 'currency', 'timeZone', 'qr', 'disabled'],
  terminals: ['posId', 'merchantId', 'name', 'networks', 'networkWrites', 'disabled'],
} as const satisfies { [Kind in EntryKind]: (keyof Entries[Kind])[] };

const columnOf = (field: string) => field.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`);
const idColumn = (kind: EntryKind) => columnOf(FIELDS[kind][0]);
const selectList = (kind: EntryKind) =>
  FIELDS[kind].map((field) => `${columnOf(field)} AS "${field}"`).join(', ');

export type DirectoryChanges = Position & { [Kind in EntryKind]: WithKeys<Entries[Kind]>[] };

/** Everything, or what has changed since a position. One statement, so the kinds agree. */
export async function readDirectory(session: Session, since?: Position) {
  const entries = (kind: EntryKind) => {
    const select = `SELECT ${selectList(kind)}, keys FROM ${kind}`;
    const rows = since ? writtenSince(select, 'changed_xid') : select;
    return `(SELECT coalesce(json_agg(entry), '[]') FROM (${rows}) AS entry) AS ${kind}`;
  };
  const [changes] = await session.query<DirectoryChanges>(
    `SELECT ${POSITION_COLUMNS},
            ${entries('channels')}, ${entries('merchants')}, ${entries('terminals')}`,
    { since: since?.pgSnapshot },
  );
  return changes!;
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

/** Returns nothing if the id is taken. */
export async function insertEntry<Kind extends EntryKind>(
  session: Session,
  kind: Kind,
  entry: Entries[Kind],
  keyValue: string,
) {
  const fields: readonly string[] = FIELDS[kind];
  const [inserted] = await session.query<Entries[Kind]>(
    `INSERT INTO ${kind} (${fields.map(columnOf).join(', ')}, keys)
     VALUES (${fields.map((field) => `:${field}`).join(', ')}, :keys)
     ON CONFLICT DO NOTHING
     RETURNING ${selectList(kind)}`,
    { ...entry, keys: JSON.stringify([{ value: keyValue, untilMs: null }]) },
  );
  return inserted;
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
