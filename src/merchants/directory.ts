import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from '../ledger/changes';
import { type DirectoryChanges, readDirectory } from '../ledger/directory';
import type { Ledger } from '../ledger/ledger';
import type { Channel, Merchant, StoredKey, Terminal, WithKeys } from '../model/directory';
import { TokenBucket } from '../runtime/token-bucket';
import { hashKey, MAX_KEY_LENGTH } from './keys';
import { type Network, parseNetwork } from './networks';

export const DIRECTORY_INTERVAL_MS = 1000;
/** Disabling must hold within 5 s, so a copy older than this admits nobody. */
const MAX_AGE_MS = 4500;
/** However many unknown keys arrive, the ledger is asked at most this often. */
const MIN_GAP_MS = 50;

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
  private readonly byHash = new Map<string, Credential>();
  private readonly byKey = new Map<string, Credential>();
  private position: Position | undefined;
  private askedAtMs = -Infinity;
  private latest: Promise<unknown> = Promise.resolve();
  private next: Promise<void> | undefined;
  private nextAllowedAtMs = 0;

  constructor(private readonly ledger: Ledger) {}

  isFresh(monotonicMs: number): boolean {
    return monotonicMs - this.askedAtMs <= MAX_AGE_MS;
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
    if (this.askedAtMs > monotonicMs) return Promise.resolve();
    this.next ??= this.readAfter(this.latest);
    this.latest = this.next.catch(() => {});
    return this.next;
  }

  private async readAfter(previous: Promise<unknown>): Promise<void> {
    await previous;
    await sleep(Math.max(0, this.nextAllowedAtMs - performance.now()));
    this.next = undefined;
    const askedAtMs = performance.now();
    this.nextAllowedAtMs = askedAtMs + MIN_GAP_MS;

    const changes = this.position && (await readDirectory(this.ledger.directory, this.position));
    if (changes && changes.epoch === this.position?.epoch) this.apply(changes);
    // Reading everything needs the longer time-out of the back office.
    else this.replaceAll(await readDirectory(this.ledger.office));
    this.askedAtMs = askedAtMs;
  }

  /** After a restore, entries that we know may be gone. */
  private replaceAll(everything: DirectoryChanges): void {
    const posIds = new Set(everything.terminals.map((terminal) => terminal.posId));
    const merchantIds = new Set(everything.merchants.map((merchant) => merchant.merchantId));
    for (const [posId, terminal] of this.terminals) {
      if (!posIds.has(posId)) this.forget(this.terminals, posId, terminal);
    }
    for (const [merchantId, merchant] of this.merchants) {
      if (!merchantIds.has(merchantId)) this.forget(this.merchants, merchantId, merchant);
    }
    this.channels.clear();
    this.apply(everything);
  }

  private forget<T extends WithKeys<object>>(entries: Map<string, T>, id: string, entry: T): void {
    this.revoke(entry.keys, []);
    entries.delete(id);
  }

  private apply({ channels, merchants, terminals, ...position }: DirectoryChanges): void {
    for (const channel of channels) this.channels.set(channel.channelId, channel);
    for (const merchant of merchants) this.applyMerchant(merchant);
    for (const terminal of terminals) this.applyTerminal(terminal);
    this.position = position;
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
