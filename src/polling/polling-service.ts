import type { SnapshotCache } from '../cache/snapshot-cache';
import type { Session } from '../ledger/pool';
import type { Access, Caller } from '../merchants/access';
import { longId, parse, parseTransactionNo } from '../model/fields';
import type { Snapshot } from '../model/payment';
import type { Funnel } from '../payments/funnel';
import { Batcher } from '../runtime/batcher';
import { Histogram } from '../runtime/histogram';
import type { Metrics } from '../runtime/metrics';
import type { Auditor } from './auditor';
import { LedgerLookups, type Lookup } from './ledger-lookups';
import type { PollTally } from './poll-tally';
import { hasHeard, type Presence } from './presence';

/** A full batch leaves before its turn ends, so that Redis works while the node reads on. */
const CACHE_LIMITS = {
  maxSize: 128,
  maxInFlight: 1000,
  maxQueuedBatches: 100,
  maxWaitMs: 1000,
  lingerMs: 2,
};

type Source = 'cache' | 'ledger';

/** Is given a poll's outcome, and must not throw. */
export interface Receiver {
  resolve(snapshot: Snapshot): void;
  reject(error: unknown): void;
  presence(): Presence;
}

class Poll implements Lookup {
  readonly askedAtMs = performance.now();
  retries = 0;

  constructor(
    readonly posId: string,
    readonly transactionNo: string,
    /** Absent for a look-up that is not counted as a poll. */
    readonly caller: Caller | undefined,
    readonly receiver: Receiver,
  ) {}

  reject(error: unknown): void {
    this.receiver.reject(error);
  }
}

const newFigures = () => ({ cache: 0, ledger: 0, durations: new Histogram() });

interface Parts {
  access: Access;
  cache: SnapshotCache;
  funnel: Funnel;
  tally: PollTally;
  auditor: Auditor;
  metrics: Metrics;
}

/** "Is it paid?", for both protocols: from Redis while it can be trusted, else from the ledger. */
export class PollingService {
  private readonly fromCache = new Batcher<Poll>(CACHE_LIMITS, (polls) => this.readCache(polls));
  private readonly fromLedger: LedgerLookups<Poll>;
  private readonly answered = { http: newFigures(), tcp: newFigures() };

  constructor(
    session: Session,
    private readonly parts: Parts,
  ) {
    const { cache, funnel, metrics } = parts;
    this.fromLedger = new LedgerLookups<Poll>(session, cache, funnel, (poll, snapshot) =>
      this.answer(poll, snapshot, 'ledger', performance.now()),
    );
    metrics.counter('polls_total', 'Polls answered with a payment.', ['protocol', 'source'], () =>
      Object.entries(this.answered).flatMap(([protocol, answered]) => [
        [{ protocol, source: 'cache' }, answered.cache],
        [{ protocol, source: 'ledger' }, answered.ledger],
      ]),
    );
    const { http, tcp } = this.answered;
    metrics.durations('poll_duration', 'From admitting a poll to having its answer.', [
      [{ protocol: 'http' }, http.durations],
      [{ protocol: 'tcp' }, tcp.durations],
    ]);
  }

  /** The busiest path, so it has no promise to allocate and settle. */
  poll(receiver: Receiver, caller: Caller, posId: string, transactionNo: unknown): void {
    const { access } = this.parts;
    if (access.admitNow(caller, posId, 'basic')) {
      this.start(receiver, posId, transactionNo, caller);
    } else {
      this.startIfAdmitted(receiver, caller, posId, transactionNo);
    }
  }

  async pollOrder(
    caller: Caller,
    posId: string,
    orderNo: unknown,
    presence: () => Presence,
  ): Promise<Snapshot> {
    await this.parts.access.admit(caller, posId, 'basic');
    const order = { posId, orderNo: parse(longId, orderNo, 'orderNo') };
    const askedAtMs = performance.now();
    const transactionNo = await this.fromLedger.transactionNoOf(order);
    const snapshot = await this.lookUp(posId, transactionNo);
    const durationMs = performance.now() - askedAtMs;
    const toldResult = !snapshot.pending && hasHeard(presence(), durationMs);
    // Finding the number took a ledger read, wherever the snapshot came from.
    this.count(caller, transactionNo, toldResult, 'ledger', durationMs);
    return snapshot;
  }

  /** For a terminal that has been admitted. It counts as a poll only with a `caller`. */
  lookUp(posId: string, number: unknown, caller?: Caller): Promise<Snapshot> {
    // A wait may find a result and still be held, so this tells the till nothing.
    const presence = () => 'gone' as const;
    return new Promise((resolve, reject) =>
      this.start({ resolve, reject, presence }, posId, number, caller),
    );
  }

  private startIfAdmitted(receiver: Receiver, caller: Caller, posId: string, number: unknown) {
    this.parts.access.admit(caller, posId, 'basic').then(
      () => this.start(receiver, posId, number, caller),
      (error) => receiver.reject(error),
    );
  }

  private start(receiver: Receiver, posId: string, number: unknown, caller?: Caller): void {
    let poll;
    try {
      poll = new Poll(posId, parseTransactionNo(number), caller, receiver);
    } catch (error) {
      return receiver.reject(error);
    }
    if (this.parts.cache.inUse) this.fromCache.add(poll);
    else this.fromLedger.add(poll);
  }

  private async readCache(polls: Poll[]): Promise<void> {
    const askedAtMs = performance.now();
    const snapshots = await this.parts.cache.read(polls);
    const nowMs = performance.now();
    polls.forEach((poll, index) => {
      const snapshot = snapshots[index];
      if (snapshot) this.answer(poll, snapshot, 'cache', nowMs);
      else this.fromLedger.add(poll);
    });
    this.parts.auditor.offer(polls, snapshots, askedAtMs);
  }

  private answer(poll: Poll, snapshot: Snapshot, source: Source, nowMs: number): void {
    const { caller, transactionNo, receiver } = poll;
    const durationMs = nowMs - poll.askedAtMs;
    const toldResult = !snapshot.pending && hasHeard(receiver.presence(), durationMs);
    if (caller) this.count(caller, transactionNo, toldResult, source, durationMs);
    receiver.resolve(snapshot);
  }

  private count(
    caller: Caller,
    transactionNo: string,
    toldResult: boolean,
    source: Source,
    durationMs: number,
  ): void {
    const answered = typeof caller === 'string' ? this.answered.http : this.answered.tcp;
    answered[source] += 1;
    answered.durations.observe(durationMs);
    this.parts.tally.add(transactionNo, 1, toldResult);
  }
}
