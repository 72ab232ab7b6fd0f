import { timingSafeEqual } from 'node:crypto';
import {
  addKey,
  insertEntries,
  knowsTimeZone,
  listEntries,
  type Listing,
  readEntry,
  updateEntry,
} from '../ledger/directory';
import type { Session } from '../ledger/pool';
import { type Entries, type EntryKind, type Mode, SANDBOX_CHANNELS } from '../model/directory';
import { parse, shortId } from '../model/fields';
import { pageOf } from '../model/paging';
import { Refusal } from '../model/refusal';
import type { Directory } from './directory';
import { hashKey, newKey } from './keys';
import {
  edits,
  listings,
  merchantOf,
  newChannel,
  newMerchant,
  newTerminal,
  rotation,
  ZONE_NOT_IN_LEDGER,
} from './requests';

const NAMES = {
  channels: { noun: 'channel', id: 'channelId', key: 'secret', missing: 'notFound' },
  merchants: { noun: 'merchant', id: 'merchantId', key: 'key', missing: 'notFound' },
  terminals: { noun: 'terminal', id: 'posId', key: 'key', missing: 'noTerminal' },
} as const;

/** Channels, merchants and terminals, as an administrator makes and changes them. */
export class AdminService {
  private readonly keyHashes: Buffer[];

  constructor(
    readonly mode: Mode,
    adminKeys: string[],
    private readonly office: Session,
    private readonly directory: Directory,
  ) {
    this.keyHashes = adminKeys.map((key) => Buffer.from(hashKey(key)));
  }

  authenticate(key: string): void {
    const given = Buffer.from(hashKey(key));
    if (this.keyHashes.some((known) => timingSafeEqual(known, given))) return;
    throw new Refusal('unauthenticated', 'The admin key is missing or wrong.');
  }

  async createChannel(body: unknown) {
    const channel = parse(newChannel, body);
    if (SANDBOX_CHANNELS.includes(channel.channelId)) {
      throw new Refusal('malformed', `channelId ${channel.channelId} is kept for the sandbox.`);
    }
    return this.create('channels', channel.channelId, { ...channel, disabled: false });
  }

  async createMerchant(body: unknown) {
    const merchant = parse(newMerchant, body);
    await this.requireChannels(merchant.channels);
    if (!(await knowsTimeZone(this.office, merchant.timeZone))) {
      throw new Refusal('malformed', `timeZone ${ZONE_NOT_IN_LEDGER}.`);
    }
    return this.create('merchants', merchant.merchantId, merchantOf(merchant));
  }

  async createTerminal(merchantId: string, body: unknown) {
    const terminal = parse(newTerminal, body);
    await this.get('merchants', merchantId);
    return this.create('terminals', terminal.posId, { ...terminal, merchantId, disabled: false });
  }

  async get(kind: EntryKind, id: string) {
    return found(kind, await readEntry(this.office, kind, checked(kind, id)));
  }

  async list(kind: EntryKind, query: unknown) {
    const { limit, ...filter } = parse<Listing>(listings[kind], query);
    const rows = await listEntries(this.office, kind, { ...filter, limit: limit + 1 });
    return pageOf(rows, limit, (row) => Reflect.get(row, NAMES[kind].id));
  }

  async edit(kind: EntryKind, id: string, body: unknown) {
    const changes = parse<{ channels?: string[]; disabled?: boolean }>(edits[kind], body);
    await this.requireChannels(changes.channels ?? []);
    const entry = found(kind, await updateEntry(this.office, kind, checked(kind, id), changes));
    await this.applyHere();
    return entry;
  }

  async rotate(kind: EntryKind, id: string, body: unknown) {
    const { overlapSeconds } = parse(rotation, body);
    const key = newKey(kind);
    const entry = await addKey(this.office, kind, checked(kind, id), key.stored, overlapSeconds);
    await this.applyHere();
    return { ...found(kind, entry), [NAMES[kind].key]: key.shown };
  }

  private async create<Kind extends EntryKind>(kind: Kind, id: string, entry: Entries[Kind]) {
    const key = newKey(kind);
    const inserted = await insertEntries(this.office, kind, [{ entry, keyValue: key.stored }]);
    if (inserted === 1) return { ...entry, [NAMES[kind].key]: key.shown };
    throw new Refusal(
      'reused',
      `${NAMES[kind].id} ${id} exists already. If its ${NAMES[kind].key} was lost, rotate it.`,
    );
  }

  private async requireChannels(channelIds: string[]): Promise<void> {
    const firstUnknown = () => channelIds.find((id) => !this.directory.channels.has(id));
    if (firstUnknown()) await this.directory.catchUp();
    const unknown = firstUnknown();
    if (unknown) throw new Refusal('malformed', `channels lists ${unknown}, which does not exist.`);
  }

  /** The change is committed, and a key shown once must reach its owner even if this fails. */
  private applyHere(): Promise<void> {
    return this.directory.catchUp().catch(() => {});
  }
}

const checked = (kind: EntryKind, id: string) => parse(shortId, id, NAMES[kind].id);

function found<T>(kind: EntryKind, entry: T | undefined): T {
  if (entry) return entry;
  throw new Refusal(NAMES[kind].missing, `There is no such ${NAMES[kind].noun}.`);
}
