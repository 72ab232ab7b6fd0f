import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Access, Caller } from '../merchants/access';
import { digits, parse, transactionNo } from '../model/fields';
import type { Snapshot } from '../model/payment';
import { Refusal, tryAgain } from '../model/refusal';
import { chunksOf } from '../runtime/chunks';
import { SetMap } from '../runtime/set-map';
import type { Metrics } from '../runtime/metrics';
import type { PollTally } from './poll-tally';
import type { PollingService } from './polling-service';
import { hasHeard, type Presence } from './presence';

export const RECHECK_INTERVAL_MS = 500;
/** Looking at 10,000 waiters in one turn would hold up every answer for tens of milliseconds. */
const RECHECKS_PER_TURN = 250;
const MAX_WAITS_PER_TERMINAL = 32;

export const waitRequest = z.object({
  transactionNo,
  after: digits(0, 2_000_000_000),
  wait: digits(0, 60),
});

interface Waiter {
  caller: Caller;
  posId: string;
  transactionNo: string;
  after: number;
  askedAtMs: number;
  /** Whatever the next look-up finds is the answer. */
  timeIsUp: boolean;
  /** Look-ups that have not come back. */
  looking: number;
  timer: NodeJS.Timeout | undefined;
  presence(): Presence;
  resolve(snapshot: Snapshot): void;
  reject(error: unknown): void;
}

/** A wait is a poll that is repeated on a hint, and twice a second in case the hint is lost. */
export class WaitService {
  private readonly byPayment = new SetMap<string, Waiter>();
  private readonly byTerminal = new SetMap<string, Waiter>();
  private stopping = false;

  constructor(
    private readonly access: Access,
    private readonly polling: PollingService,
    private readonly tally: PollTally,
    metrics: Metrics,
  ) {
    metrics.gauge('waiters', 'Requests held until a change.', [], () => this.byPayment.size);
  }

  async wait(caller: Caller, posId: string, request: unknown, presence: () => Presence) {
    await this.access.admit(caller, posId, 'basic');
    const { transactionNo, after, wait } = parse(waitRequest, request);
    this.makeRoom(posId);

    return new Promise<Snapshot>((resolve, reject) => {
      const timeIsUp = wait === 0 || this.stopping;
      const timer = timeIsUp ? undefined : setTimeout(() => this.release(waiter), wait * 1000);
      const waiter = {
        caller,
        posId,
        transactionNo,
        after,
        askedAtMs: performance.now(),
        timeIsUp,
        looking: 0,
        timer,
        presence,
        resolve,
        reject,
      };
      // Registered first, so that no change can slip between the look-up and the wait.
      this.byPayment.add(transactionNo, waiter);
      this.byTerminal.add(posId, waiter);
      void this.check(waiter, caller);
    });
  }

  hint(transactionNo: string): void {
    for (const waiter of this.byPayment.get(transactionNo)) void this.check(waiter);
  }

  /** It waits for no answer, or one locked payment would delay the next look at all the rest. */
  async recheckAll(): Promise<void> {
    for (const waiters of chunksOf(this.byPayment.values(), RECHECKS_PER_TURN)) {
      for (const waiter of waiters) if (waiter.looking === 0) void this.check(waiter);
      await sleep(1);
    }
  }

  /** Answers every held wait now, and later ones at once. */
  stop(): void {
    this.stopping = true;
    for (const waiter of this.byPayment.values()) this.release(waiter);
  }

  private release(waiter: Waiter): void {
    waiter.timeIsUp = true;
    this.byTerminal.delete(waiter.posId, waiter);
    void this.check(waiter);
  }

  private makeRoom(posId: string): void {
    const waiters = this.byTerminal.get(posId);
    if (waiters.size < MAX_WAITS_PER_TERMINAL) return;
    const doubtful = [...waiters].find((waiter) => waiter.presence() !== 'here');
    if (doubtful) return this.release(doubtful);
    throw new Refusal('tooMany', `A terminal can hold ${MAX_WAITS_PER_TERMINAL} waits at a time.`);
  }

  /** Only a wait's first look-up has a `caller`, so that it counts as one poll. */
  private async check(waiter: Waiter, caller?: Caller): Promise<void> {
    const { posId, transactionNo, timeIsUp } = waiter;
    waiter.looking += 1;
    try {
      if (waiter.presence() === 'gone') throw tryAgain();
      this.access.confirm(waiter.caller, posId);
      const snapshot = await this.polling.lookUp(posId, transactionNo, caller);
      if (snapshot.version <= waiter.after && !timeIsUp) return;
      // Another look-up may have answered meanwhile, and then the till is not told this result.
      if (!this.byPayment.get(transactionNo).has(waiter)) return;
      const isHeard = hasHeard(waiter.presence(), performance.now() - waiter.askedAtMs);
      if (!snapshot.pending && isHeard) this.tally.add(transactionNo, 0, true);
      waiter.resolve(snapshot);
    } catch (error) {
      waiter.reject(error);
    } finally {
      waiter.looking -= 1;
    }
    clearTimeout(waiter.timer);
    this.byPayment.delete(transactionNo, waiter);
    this.byTerminal.delete(posId, waiter);
  }
}
