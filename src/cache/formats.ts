import type { Position } from '../ledger/changes';
import type { LedgerSnapshot, PaymentKey, Snapshot } from '../model/payment';

/** It lives beside the data, so that a flush, an old dump or a lagging replica rewinds both. */
export const CURSOR_KEY = 'tillgate:cursor';
/** A commit's write publishes the payment's key here. */
export const HINT_CHANNEL = 'tillgate:changed';
export const GENERATION_LENGTH = 12;
export const KEY_GRACE_MS = 5000;
/** The one-second promise, less 100 ms by which the ledger's clock may step back. */
export const MAX_LAG_MS = 900;

/** Cached answers that are dropped together: by any change, or only by an administrator's. */
export interface Scope {
  merchantId: string;
  kind: 'sales' | 'directory';
}

export const scopeKeyOf = ({ merchantId, kind }: Scope) => `tillgate:scope:${merchantId}:${kind}`;

/** Redis holds every change up to this position, for the keys of this generation that it has. */
export interface Cursor extends Position {
  generation: string;
}

const CURSOR = new RegExp(`^(\\S{${GENERATION_LENGTH}}) (\\S+) (\\d+) (\\d+:\\d+:[\\d,]*)$`);

export const formatCursor = ({ generation, epoch, atMs, pgSnapshot }: Cursor) =>
  `${generation} ${epoch} ${atMs} ${pgSnapshot}`;

export function parseCursor(text: string): Cursor | undefined {
  const match = CURSOR.exec(text);
  if (!match) return undefined;
  return { generation: match[1]!, epoch: match[2]!, atMs: Number(match[3]), pgSnapshot: match[4]! };
}

export const keyOf = (payment: PaymentKey) => `polling:${payment.posId}:${payment.transactionNo}`;

// A value is `<generation> <version> <deadline in ms while pending, else 0> <JSON>`.
// A marker is its first two parts alone. The scripts add those.

/** The keys and arguments with which the scripts write snapshots. */
export function scriptInput(snapshots: LedgerSnapshot[]) {
  return {
    keys: [CURSOR_KEY, ...snapshots.map(keyOf)],
    values: snapshots.flatMap(({ version, pending, deadlineMs, json }) => [
      version,
      deadlineMs + KEY_GRACE_MS,
      `${pending ? deadlineMs : 0} ${json}`,
    ]),
  };
}

const SPACE = 0x20;
const ZERO = 0x30;

/** Nothing for a marker, another generation's value, or a pending payment past its deadline. */
export function parseValue(value: string, generation: string, nowMs: number): Snapshot | undefined {
  if (!value.startsWith(generation)) return undefined;

  let at = GENERATION_LENGTH + 1;
  let version = 0;
  for (; at < value.length && value.charCodeAt(at) !== SPACE; at++) {
    version = version * 10 + value.charCodeAt(at) - ZERO;
  }
  let deadlineMs = 0;
  for (at++; at < value.length && value.charCodeAt(at) !== SPACE; at++) {
    deadlineMs = deadlineMs * 10 + value.charCodeAt(at) - ZERO;
  }
  if (at >= value.length) return undefined;

  const pending = deadlineMs !== 0;
  if (pending && deadlineMs <= nowMs) return undefined;
  return { version, pending, json: value.slice(at + 1) };
}
