// What terminals do between their polls.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fleet, Terminal } from './fleet';
import { type Answer, isWorthRepeating, succeeded } from './link';

const AMOUNT = 12_000;
/** A customer's time with the wallet: 3 to 5 polls. */
const PAYING_MS = 3000;
const PAYING_SPREAD_MS = 2000;
const PAUSE_AFTER_FAILURE_MS = 1000;

/** Reports an approval as a channel would. */
export type Approve = (
  terminal: Terminal,
  transactionNo: string,
  amount: number,
) => Promise<Answer>;

/** False if the signal came first. */
const pause = (durationMs: number, signal: AbortSignal) =>
  sleep(durationMs, true, { signal }).catch(() => false);

/** Creates a payment, which the terminal then polls. */
export async function openPayment(fleet: Fleet, terminal: Terminal, signal: AbortSignal) {
  const orderNo = randomUUID().slice(-12);
  const request = { operation: 'create', orderNo, amount: AMOUNT } as const;
  const answer = await fleet.persist(terminal, request, signal);
  if (succeeded(answer)) terminal.transactionNo = String(answer.fields.transactionNo);
  return answer;
}

/** Nobody pays, and each payment is replaced before its deadline, so every poll can hit the cache. */
export async function keepPending(
  fleet: Fleet,
  terminal: Terminal,
  ttlMs: number,
  signal: AbortSignal,
): Promise<void> {
  while (await pause(ttlMs * (0.4 + 0.5 * Math.random()), signal)) {
    await openPayment(fleet, terminal, signal);
  }
}

/** One sale after another, beginning with the open payment: approval, result, FINAL, create. */
export async function sell(
  fleet: Fleet,
  terminal: Terminal,
  approve: Approve,
  signal: AbortSignal,
): Promise<void> {
  // The first customers are at any point of paying, so that the fleet does not move in step.
  let payingMs = (PAYING_MS + PAYING_SPREAD_MS) * Math.random();
  while (await pause(payingMs, signal)) {
    const transactionNo = terminal.transactionNo!;
    if (isWorthRepeating(await approve(terminal, transactionNo, AMOUNT))) {
      payingMs = PAUSE_AFTER_FAILURE_MS;
      continue;
    }
    const result = await hearResult(terminal, signal);
    if (!result) return;
    if (result.code === '0000') {
      await fleet.persist(terminal, { operation: 'confirm', transactionNo }, signal);
    }
    await openPayment(fleet, terminal, signal);
    payingMs = PAYING_MS + PAYING_SPREAD_MS * Math.random();
  }
}

function hearResult(terminal: Terminal, signal: AbortSignal): Promise<Answer | undefined> {
  if (signal.aborted) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    const finish = (answer?: Answer) => {
      terminal.onPoll = undefined;
      signal.removeEventListener('abort', giveUp);
      resolve(answer);
    };
    const giveUp = () => finish();
    signal.addEventListener('abort', giveUp);
    terminal.onPoll = (answer) => {
      if (answer.code !== '1000' && !isWorthRepeating(answer)) finish(answer);
    };
  });
}
