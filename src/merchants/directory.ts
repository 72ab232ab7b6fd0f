import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from '../ledger/changes';
import { type DirectoryIds, readEntries, readIds } from '../ledger/directory';
import type { Ledger } from '../ledger/ledger';
import type { Session } from '../ledger/pool';
import {
  type Channel,
  ENTRY_KINDS,
  type EntryKind,
  type Merchant,
  type Terminal,
  type WithKeys,
} from '../model/directory';
import { tryAgain } from '../model/refusal';
import { chunksOf } from '../runtime/chunks';
import { TokenBucket } from '../runtime/token-bucket';
import { Keyring, type KnownMerchant, type KnownTerminal } from './keyring';
import { type Network, parseNetwork } from './networks';

export const DIRECTORY_INTERVAL_MS = 1000;
/** Disabling must hold within 5 s, so a copy older than this admits nobody. */
const MAX_AGE_MS = 4500;
/** However many unknown keys arrive, the ledger is asked at most this often. */
const MIN_GAP_MS = 50;
/** More changes than this may take longer to list than the directory's pool allows. */
const MAX_CHANGES = 200_000;
/** Few enough that applying a page does not hold up polls. */
const PAGE_SIZE = 2000;

interface Page {
  kind: EntryKind;
  ids: string[];
}

const NO_NETWORKS: readonly Network[] = [];

/** This node's copy of all channels, merchants and terminals, which follows the ledger. */
export class Directory {
  readonly channels = new Map<string, WithKeys<Channel>>();
  readonly merchants = new Map<string, KnownMerchant>();
  readonly terminals = new Map<string, KnownTerminal>();
  readonly traced = new Set<string>();
  readonly keyring = new Keyring();
  private position: Position | undefined;
  /** New entries that are yet to be read, in order. */
  private unread: Page[] = [];
  /** The entries that we hold have all edits made by then. */
  private editedByMs = -Infinity;
  /** And by then, we hold them all. */
  private completeByMs = -Infinity;
  private latest: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;
  private nextAllowedAtMs = 0;
  private failing = false;

  constructor(private readonly ledger: Ledger) {}

  isFresh(monotonicMs: number): boolean {
    return monotonicMs - this.editedByMs <= MAX_AGE_MS;
  }

  /** Resolves once the copy has all that was committed by then. Callers share one read. */
  catchUp(monotonicMs = performance.now()): Promise<void> {
    if (this.completeByMs > monotonicMs) return Promise.resolve();
    const refreshed = this.refresh();
    // In a long outage requests are refused at once. The read goes on, to notice its end early.
    const isOutage = this.failing && !this.isFresh(performance.now());
    return isOutage ? Promise.reject(tryAgain()) : refreshed;
  }

  refresh(): Promise<void> {
    this.next ??= this.readAfter(this.latest);
    this.latest = this.next.then(
      () => (this.failing = false),
      () => (this.failing = true),
    );
    return this.next;
  }

  private async readAfter(previous: Promise<unknown>): Promise<void> {
    await previous;
    await sleep(Math.max(0, this.nextAllowedAtMs - performance.now()));
    this.next = undefined;
    const askedAtMs = performance.now();
    this.nextAllowedAtMs = askedAtMs + MIN_GAP_MS;

    await this.followChanges();
    // An import can take long to read, and meanwhile the entries that we hold must stay fresh.
    while (this.unread[0]) {
      await this.load(this.unread[0], this.ledger.directory);
      this.unread.shift();
      if (performance.now() - this.editedByMs > DIRECTORY_INTERVAL_MS) await this.followChanges();
    }
    this.completeByMs = askedAtMs;
  }

  /** Applies edits, and leaves new entries in `unread`. */
  private async followChanges(): Promise<void> {
    const askedAtMs = performance.now();
    const changed = await this.changedIds();
    const { epoch, atMs, pgSnapshot } = changed;
    const sameHistory = epoch === this.position?.epoch;
    if (!sameHistory) this.keepOnly(changed);

    const added: Page[] = [];
    for (const kind of ENTRY_KINDS) {
      const canWait = (id: string) => sameHistory && kind !== 'channels' && !this[kind].has(id);
      const edited = changed[kind].filter((id) => !canWait(id));
      await this.loadAll(pagesOf(kind, edited), sameHistory);
      added.push(...pagesOf(kind, changed[kind].filter(canWait)));
    }
    this.unread.push(...added);
    this.position = { epoch, atMs, pgSnapshot };
    this.editedByMs = askedAtMs;
  }

  /** All ids, where the changes cannot be told. That needs the back office's longer time-out. */
  private async changedIds(): Promise<DirectoryIds> {
    const since = this.position;
    if (since) {
      const changed = await readIds(this.ledger.directory, { since, limit: MAX_CHANGES });
      const whole = ENTRY_KINDS.every((kind) => changed[kind].length < MAX_CHANGES);
      if (whole && changed.epoch === since.epoch) return changed;
    }
    return readIds(this.ledger.office);
  }

  /** After a restore, entries that we know may be gone. */
  private keepOnly(existing: DirectoryIds): void {
    this.unread = [];
    for (const kind of ENTRY_KINDS) {
      if (this[kind].size === 0) continue;
      const ids = new Set(existing[kind]);
      for (const [id, entry] of this[kind]) {
        if (ids.has(id)) continue;
        if ('credentials' in entry) this.keyring.revoke(entry.credentials);
        this[kind].delete(id);
      }
    }
  }

  /** A whole copy uses two connections, so that the ledger reads one page while we apply another. */
  private async loadAll(pages: Page[], sameHistory: boolean): Promise<void> {
    const { directory, office } = this.ledger;
    const sessions = sameHistory ? [directory] : [directory, office];
    const readers = sessions.map(async (session) => {
      for (let page = pages.pop(); page; page = pages.pop()) await this.load(page, session);
    });
    // Neither may outlive a failure of the other, or its old page could land on a newer one.
    await Promise.allSettled(readers);
    await Promise.all(readers);
  }

  private async load({ kind, ids }: Page, session: Session): Promise<void> {
    if (kind === 'channels') {
      const rows = await readEntries(session, kind, ids);
      for (const row of rows) this.channels.set(row.channelId, row);
    } else if (kind === 'merchants') {
      for (const row of await readEntries(session, kind, ids)) this.applyMerchant(row);
    } else {
      for (const row of await readEntries(session, kind, ids)) this.applyTerminal(row);
    }
  }

  private applyMerchant(row: WithKeys<Merchant>): void {
    const { merchantId, name, channels, currency, timeZone, qr, disabled } = row;
    const known = this.merchants.get(merchantId);
    const credentials = known?.credentials ?? [];
    const latest = { disabled, merchantId, name, channels, currency, timeZone, qr, credentials };
    const merchant = known ? Object.assign(known, latest) : latest;
    this.merchants.set(merchantId, merchant);
    this.keyring.assign(row.keys, merchant);
  }

  private applyTerminal(row: WithKeys<Terminal>): void {
    const known = this.terminals.get(row.posId);
    // Made in one piece, so that what a poll reads lies together in memory.
    const latest = {
      posId: row.posId,
      merchant: this.merchants.get(row.merchantId)!,
      disabled: row.disabled,
      requests: known?.requests ?? new TokenBucket(),
      networks:
        row.networks.length === 0
          ? NO_NETWORKS
          : row.networks.map(parseNetwork).filter((network) => network !== undefined),
      networkWrites: row.networkWrites,
      credentials: known?.credentials ?? [],
    };
    const terminal = known ? Object.assign(known, latest) : latest;
    this.terminals.set(row.posId, terminal);
    this.keyring.assign(row.keys, terminal.merchant, terminal);
    if (row.trace) this.traced.add(row.posId);
    else this.traced.delete(row.posId);
  }
}

const pagesOf = (kind: EntryKind, ids: string[]): Page[] =>
  chunksOf(ids, PAGE_SIZE).map((chunk) => ({ kind, ids: chunk }));
