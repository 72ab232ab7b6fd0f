import type { Merchant, StoredKey } from '../model/directory';
import type { TokenBucket } from '../runtime/token-bucket';
import { hashKey, MAX_KEY_LENGTH } from './keys';
import type { Network } from './networks';

interface KeyHolder {
  credentials: Credential[];
}

export type KnownMerchant = Merchant & KeyHolder;

/** Only what a request needs, since a node holds every terminal. */
export interface KnownTerminal extends KeyHolder {
  readonly posId: string;
  merchant: KnownMerchant;
  disabled: boolean;
  readonly requests: TokenBucket;
  networks: readonly Network[];
  networkWrites: boolean;
}

/** A key's standing. Open connections hold on to it, so it is updated in place. */
export interface Credential {
  readonly merchant: KnownMerchant;
  /** Absent for a merchant's key. */
  readonly terminal: KnownTerminal | undefined;
  /** By the ledger's clock. Null until the key is rotated. */
  untilMs: number | null;
  readonly hash: string;
  /** Remembered from its first use, to spare every later request the hash. */
  key: string | undefined;
}

export const isValidAt = ({ untilMs }: Pick<StoredKey, 'untilMs'>, nowMs: number) =>
  untilMs === null || untilMs > nowMs;

/** The keys of all merchants and terminals. */
export class Keyring {
  private readonly byHash = new Map<string, Credential>();
  private readonly byKey = new Map<string, Credential>();

  find(key: string): Credential | undefined {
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

  /** Gives a terminal, or else the merchant, these keys and no others. */
  assign(keys: StoredKey[], merchant: KnownMerchant, terminal?: KnownTerminal): void {
    const holder = terminal ?? merchant;
    const held = holder.credentials;
    holder.credentials = keys.map(({ value: hash, untilMs }) => {
      const kept = held.find((credential) => credential.hash === hash);
      const credential = kept ?? { merchant, terminal, untilMs, hash, key: undefined };
      credential.untilMs = untilMs;
      this.byHash.set(hash, credential);
      return credential;
    });
    this.revoke(held.filter((credential) => !holder.credentials.includes(credential)));
  }

  revoke(credentials: Credential[]): void {
    for (const credential of credentials) {
      credential.untilMs = 0;
      this.byHash.delete(credential.hash);
      if (credential.key) this.byKey.delete(credential.key);
    }
  }
}
