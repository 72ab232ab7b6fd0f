import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from '../ledger/changes';
import { type DirectoryIds, readEntries, readIds } from '../ledger/directory';
import type { Ledger } from '../ledger/ledger';
import {
  type Channel,
  ENTRY_KINDS,
  type EntryKind,
  type Merchant,
  type StoredKey,
  type Terminal,
  type WithKeys,
} from '../model/directory';
import { tryAgain } from '../model/refusal';
import { chunksOf } from '../runtime/chunks';
import { TokenBucket } from '../runtime/token-bucket';
import { hashKey, MAX_KEY_LENGTH } from './keys';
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

export type KnownMerchant = WithKeys<Merchant>;

export interface KnownTerminal extends WithKeys<Terminal> {
  merchant: KnownMerchant;
  parsedNetworks: readonly Network[];
  requests: TokenBucket;
}

/** A key's standing. Open connections hold on to it, so it is updated in place. */
export interface Credential {
  readonly merchant: KnownMerchant;
  /** Absent for a merchant's key. */
  readonly terminal: KnownTerminal | undefined;
  untilMs: number;
  /** Remembered from its first use, to spare every later request the hash. */
  key: string | undefined;
}

const NO_NETWORKS: readonly Network[] = [];

/** This node's copy of all channels, merchants and terminals, which follows the ledger. */
export class Directory {
  readonly channels = new Map<string, WithKeys<Channel>>();
  readonly merchants = new Map<string, KnownMerchant>();
  readonly terminals = new Map<string, KnownTerminal>();
  readonly traced = new Set<string>();
  private readonly byHash = new Map<string, Credential>();
  private readonly byKey = new Map<string, Credential>();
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

  credentialOf(key: string): Credential | undefined {
    const known = this.byKey.get(key);
    if (known || key.length > MAX_KEY_LENGTH) return known;
    const credential = this.byHash.get(hashKey(key));
    if (credential) {
      // A copy, as a slice would keep the whole request that it came from alive.
      credential.key = Buffer.from(key).toString();
      this.byKey.set(credential.key, credential);
    }
    return credential;
  }

  /** Resolves once the copy has all that was committed by then. Callers share one read. */
  catchUp(monotonicMs = performance.now()): Promise<void> {
    if (this.completeByMs > monotonicMs) return Promise.resolve();
    // In a long outage requests are refused at once, and only the background loop waits.
    if (this.failing && !this.isFresh(performance.now())) return Promise.reject(tryAgain());
    return this.refresh();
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
      await this.load(this.unread[0]);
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
      for (const page of pagesOf(kind, edited)) await this.load(page);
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
        this.revoke(entry.keys, []);
        this[kind].delete(id);
      }
    }
  }

  private async load({ kind, ids }: Page): Promise<void> {
    const session = this.ledger.directory;
    if (kind === 'channels') {
      for (const row of await readEntries(session, kind, ids))
        this.channels.set(row.channelId, row);
    } else if (kind === 'merchants') {
      for (const row of await readEntries(session, kind, ids)) this.applyMerchant(row);
    } else {
      for (const row of await readEntries(session, kind, ids)) this.applyTerminal(row);
    }
  }

  private applyMerchant(row: WithKeys<Merchant>): void {
    const known = this.merchants.get(row.merchantId);
    if (known) this.revoke(known.keys, row.keys);
    const merchant = known ? Object.assign(known, row) : row;
    this.merchants.set(row.merchantId, merchant);
    this.grant(row.keys, merchant, undefined);
  }

  private applyTerminal(row: WithKeys<Terminal>): void {
    const known = this.terminals.get(row.posId);
    if (known) this.revoke(known.keys, row.keys);
    const terminal = Object.assign(known ?? row, row, {
      merchant: this.merchants.get(row.merchantId)!,
      parsedNetworks:
        row.networks.length === 0
          ? NO_NETWORKS
          : row.networks.map(parseNetwork).filter((network) => network !== undefined),
      requests: known?.requests ?? new TokenBucket(),
    });
    this.terminals.set(row.posId, terminal);
    if (row.trace) this.traced.add(row.posId);
    else this.traced.delete(row.posId);
    this.grant(row.keys, terminal.merchant, terminal);
  }

  private grant(keys: StoredKey[], merchant: KnownMerchant, terminal: KnownTerminal | undefined) {
    for (const key of keys) {
      const untilMs = key.untilMs ?? Infinity;
      const credential = this.byHash.get(key.value);
      if (credential) credential.untilMs = untilMs;
      else this.byHash.set(key.value, { merchant, terminal, untilMs, key: undefined });
    }
  }

  private revoke(held: StoredKey[], kept: StoredKey[]): void {
    for (const { value } of held) {
      const credential = this.byHash.get(value);
      if (!credential || kept.some((key) => key.value === value)) continue;
      credential.untilMs = 0;
      this.byHash.delete(value);
      if (credential.key) this.byKey.delete(credential.key);
    }
  }
}

const pagesOf = (kind: EntryKind, ids: string[]): Page[] =>
  chunksOf(ids, PAGE_SIZE).map((chunk) => ({ kind, ids: chunk }));
