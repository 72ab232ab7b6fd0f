import { randomBytes } from 'node:crypto';
import { readPaymentChanges, readPosition, type Position } from '../ledger/changes';
import type { Session } from '../ledger/pool';
import type { LedgerSnapshot } from '../model/payment';
import {
  type Cursor,
  CURSOR_KEY,
  formatCursor,
  GENERATION_LENGTH,
  scopeKeyOf,
  scriptInput,
} from './formats';
import type { Replica } from './replica';

export const RELAY_INTERVAL_MS = 200;
/** A cursor this young was just written by another node. */
const SKIP_WITHIN_MS = 150;
/** Past either bound, starting afresh is cheaper than catching up. */
const MAX_CATCH_UP_MS = 30_000;
const MAX_CHANGES = 5000;
/** Longer than a poll's, for a pass with thousands of rows. */
const SCRIPT_TIMEOUT_MS = 500;

interface Step {
  cursor: Cursor;
  payments: LedgerSnapshot[];
  /** The query cache's tokens to delete. */
  scopeKeys: string[];
}

/** Carries every committed change to Redis, and then moves the cursor to say so. */
export async function relay(replica: Replica, session: Session): Promise<void> {
  const { connection } = replica;
  const reply = await connection.call((redis) => redis.mget(CURSOR_KEY));
  if (!reply) return;
  replica.observe(reply[0]);
  if (!connection.breakerOpen && replica.cursorWithin(SKIP_WITHIN_MS)) return;

  const before = replica.cursorText;
  const old = replica.cursorWithin(MAX_CATCH_UP_MS);
  const { cursor, payments, scopeKeys } = await nextStep(session, old);
  // This node's clock reading is from before a restart of the ledger; others know better.
  if (cursor.epoch !== replica.clock.epoch) return;

  const { keys, values } = scriptInput(payments);
  const args = [before, formatCursor(cursor), scopeKeys.join(' '), ...values];
  const after = await connection.call(
    (redis) => redis.relaySnapshots(keys.length, keys, args),
    SCRIPT_TIMEOUT_MS,
  );
  if (after === undefined) return;
  replica.observe(after);
  connection.closeBreaker();
}

async function nextStep(session: Session, old: Cursor | undefined): Promise<Step> {
  if (!old) return newGeneration(await readPosition(session));
  const { payments, sold, edited, ...position } = await readPaymentChanges(
    session,
    old,
    MAX_CHANGES,
  );
  const whole = payments && Math.max(sold.length, edited.length) <= MAX_CHANGES;
  if (!whole || position.epoch !== old.epoch) return newGeneration(position);
  const scopeKeys = [
    ...[...sold, ...edited].map((merchantId) => scopeKeyOf({ merchantId, kind: 'sales' })),
    ...edited.map((merchantId) => scopeKeyOf({ merchantId, kind: 'directory' })),
  ];
  return { cursor: { ...position, generation: old.generation }, payments, scopeKeys };
}

/** Every value in Redis then counts as missing, and misses refill it. */
function newGeneration(position: Position): Step {
  const generation = randomBytes(GENERATION_LENGTH / 2).toString('hex');
  return { cursor: { ...position, generation }, payments: [], scopeKeys: [] };
}
