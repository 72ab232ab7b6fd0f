// What an import has to create, by the admin API's own rules, given what the ledger holds.
import type { z } from 'zod';
import { knowsTimeZone, readEntries } from '../ledger/directory';
import type { Session } from '../ledger/pool';
import { merchantOf, newMerchant, newTerminal, ZONE_NOT_IN_LEDGER } from '../merchants/requests';
import type { Entries, EntryKind, Merchant, Terminal } from '../model/directory';
import { shortId } from '../model/fields';
import { chunksOf } from '../runtime/chunks';
import { type Column, columnNamed, COLUMNS } from './columns';
import { isSameValue, type Listed } from './listed';
import type { Problem } from './sheet';

export const BATCH_SIZE = 5000;

export interface Plan {
  merchants: Merchant[];
  terminals: Terminal[];
}

export class Planner {
  constructor(
    private readonly session: Session,
    private readonly problems: Problem[],
    private readonly onChecked: (count: number) => void,
  ) {}

  async plan(listed: { merchants: Listed[]; terminals: Listed[] }): Promise<Plan> {
    const merchants = await this.newOf('merchants', listed.merchants, (entry) => {
      const request = this.check(entry, 'merchant', newMerchant);
      return request && merchantOf(request);
    });
    await this.checkChannels(listed.merchants);
    const terminals = await this.newOf('terminals', listed.terminals, (entry) => {
      const request = this.check(entry, 'terminal', newTerminal);
      return request && { ...request, merchantId: entry.merchantId, disabled: false };
    });
    return { merchants, terminals };
  }

  private async newOf<Kind extends 'merchants' | 'terminals'>(
    kind: Kind,
    listed: Listed[],
    make: (entry: Listed) => Entries[Kind] | undefined,
  ): Promise<Entries[Kind][]> {
    const made: Entries[Kind][] = [];
    for (const batch of chunksOf(listed, BATCH_SIZE)) {
      const ids = batch.map(({ id }) => id);
      const rows: (Merchant | Terminal)[] = await this.stored(kind, ids);
      const stored = new Map(rows.map((row) => ['posId' in row ? row.posId : row.merchantId, row]));
      for (const entry of batch) {
        const existing = stored.get(entry.id);
        const created = existing ? this.compare(entry, existing) : make(entry);
        if (created) made.push(created);
      }
      this.onChecked(batch.length);
    }
    return made;
  }

  private stored<Kind extends EntryKind>(kind: Kind, ids: string[]) {
    const wellFormed = ids.filter((id) => shortId.safeParse(id).success);
    return readEntries(this.session, kind, wellFormed);
  }

  /** An import only creates: it must not undo what an administrator has changed since. */
  private compare(entry: Listed, existing: Merchant | Terminal): undefined {
    if (existing.merchantId !== entry.merchantId) {
      const says = `belongs to the merchant ${existing.merchantId}`;
      this.problems.push({ row: entry.row, column: 'posId', says });
      return;
    }
    for (const [column, { value, row }] of entry.values) {
      const held = column.path.split('.').reduce<unknown>(fieldOf, existing);
      if (isSameValue(held, value)) continue;
      const says = `differs from the existing ${column.of}'s, which is ${JSON.stringify(held)}`;
      this.problems.push({ row, column: column.name, says });
    }
  }

  private check<T>(entry: Listed, of: Column['of'], schema: z.ZodType<T>): T | undefined {
    const result = schema.safeParse(requestOf(entry));
    for (const { path, message } of result.error?.issues ?? []) {
      const place = `${path.join('.')}.`;
      const column = COLUMNS.find((each) => each.of === of && place.startsWith(`${each.path}.`))!;
      const given = entry.values.get(column);
      const says = given ? message + adviceOn(String(given.value)) : `is required for a new ${of}`;
      this.problems.push({ row: given?.row ?? entry.row, column: column.name, says });
    }
    return result.data;
  }

  private async checkChannels(merchants: Listed[]): Promise<void> {
    const column = columnNamed('channels');
    const cells = merchants.flatMap(({ values }) => values.get(column) ?? []);
    const named = new Set(cells.flatMap(({ value }) => value as string[]));
    const channels = await this.stored('channels', [...named]);
    const known = new Set(channels.map(({ channelId }) => channelId));
    for (const { value, row } of cells) {
      const unknown = (value as string[]).find((id) => !known.has(id));
      if (unknown === undefined) continue;
      const says = `lists ${JSON.stringify(unknown.slice(0, 40))}, which is not a channel`;
      this.problems.push({ row, column: column.name, says });
    }
  }
}

/** Before the import's transaction, which the server's refusal of a zone would abort. */
export async function checkTimeZones(session: Session, merchants: Listed[], problems: Problem[]) {
  const column = columnNamed('timeZone');
  const cells = merchants.flatMap(({ values }) => values.get(column) ?? []);
  const unknown = new Set<unknown>();
  for (const value of new Set(cells.map((cell) => cell.value))) {
    const { data: zone } = newMerchant.shape.timeZone.safeParse(value);
    if (zone && !(await knowsTimeZone(session, zone))) unknown.add(value);
  }
  for (const { value, row } of cells) {
    if (unknown.has(value)) problems.push({ row, column: column.name, says: ZONE_NOT_IN_LEDGER });
  }
}

const fieldOf = (object: unknown, name: string) => (object as Record<string, unknown>)[name];

function requestOf({ values }: Listed): object {
  const request: Record<string, unknown> = {};
  for (const [{ path }, { value }] of values) {
    const [field, part] = path.split('.') as [string, string?];
    request[field] = part ? { ...(request[field] as object), [part]: value } : value;
  }
  return request;
}

function adviceOn(cell: string): string {
  if (cell.includes('\uFFFD')) return '. Name the encoding with --encoding';
  if (/^\d([.,]\d+)?E\+\d+$/i.test(cell)) {
    return '. The spreadsheet has rounded it: format the column as text, and enter it again';
  }
  return '';
}
