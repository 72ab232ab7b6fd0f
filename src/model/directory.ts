export type Mode = 'sandbox' | 'live';

export interface StoredKey {
  /** A hash for merchants and terminals; the signing secret itself for channels. */
  value: string;
  /** By the ledger's clock. Null until the key is rotated. */
  untilMs: number | null;
}

export interface QrSettings {
  category: string;
  country: string;
  name: string;
  city: string;
}

export interface Channel {
  channelId: string;
  name: string;
  /** Null for the sandbox's own channels. */
  notifyUrl: string | null;
  disabled: boolean;
}

export interface Merchant {
  merchantId: string;
  name: string;
  channels: string[];
  currency: string;
  timeZone: string;
  qr: QrSettings;
  disabled: boolean;
}

export interface Terminal {
  posId: string;
  merchantId: string;
  name: string | null;
  networks: string[];
  networkWrites: boolean;
  /** Its TCP frames are logged. */
  trace: boolean;
  disabled: boolean;
}

export interface Entries {
  channels: Channel;
  merchants: Merchant;
  terminals: Terminal;
}

export type EntryKind = keyof Entries;
/** Each may name the kinds before it. */
export const ENTRY_KINDS = ['channels', 'merchants', 'terminals'] as const;
export type WithKeys<T> = T & { keys: StoredKey[] };

export const SANDBOX_CHANNELS = ['sandbox', 'manual'];
