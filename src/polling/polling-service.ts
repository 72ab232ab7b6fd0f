import type { SnapshotCache } from '../cache/snapshot-cache';
import type { Session } from '../ledger/pool';
import type { Access, Caller } from '../merchants/access';
import { longId, parse, parseTransactionNo } from '../model/fields';
import type { Snapshot } from '../model/payment';
import type { Funnel } from '../payments/funnel';
import { Batcher } from '../runtime/batcher';
import type { Metrics } from '../runtime/metrics';
import { LedgerLookups, type Lookup } from './ledger-lookups';

/** A full batch leaves before its turn ends, so that Redis works while the node reads on. */
const CACHE_LIMITS = { maxSize: 128, maxInFlight: 1000, maxQueued: 50_000 };

type Source = 'cache' | 'ledger';
type Answered = Record<Source, number>;

interface Poll extends Lookup {
  answered: Answered;
  resolve(snapshot: Snapshot): void;
}

/** "Is it paid?", for both protocols: from Redis while it can be trusted, else from the ledger. */
export class PollingService {
  private readonly fromCache = new Batcher<Poll>(CACHE_LIMITS, (polls) => this.readCache(polls));
  private readonly fromLedger: LedgerLookups<Poll>;
  private readonly answered = { http: { cache: 0, ledger: 0 }, tcp: { cache: 0, ledger: 0 } };

  constructor(
    private readonly access: Access,
    private readonly cache: SnapshotCache,
    session: Session,
    funnel: Funnel,
    metrics: Metrics,
  ) {
    this.fromLedger = new LedgerLookups<Poll>(session, cache, funnel, (poll, snapshot) => {
      poll.answered.ledger += 1;
      poll.resolve(snapshot);
    });
    metrics.counter('polls_total', 'Polls answered with a payment.', ['protocol', 'source'], () =>
      Object.entries(this.answered).flatMap(([protocol, answered]) => [
        [{ protocol, source: 'cache' }, answered.cache],
        [{ protocol, source: 'ledger' }, answered.ledger],
      ]),
    );
  }

  poll(caller: Caller, posId: string, transactionNo: unknown): Promise<Snapshot> {
    if (this.access.admitNow(caller, posId, 'basic')) {
      return this.lookUp(caller, posId, transactionNo);
    }
    const admitted = this.access.admit(caller, posId, 'basic');
    return admitted.then(() => this.lookUp(caller, posId, transactionNo));
  }

  async pollOrder(caller: Caller, posId: string, orderNo: unknown): Promise<Snapshot> {
    await this.access.admit(caller, posId, 'basic');
    const order = { posId, orderNo: parse(longId, orderNo, 'orderNo') };
    return this.lookUp(caller, posId, await this.fromLedger.transactionNoOf(order));
  }

  private lookUp(caller: Caller, posId: string, number: unknown): Promise<Snapshot> {
    return new Promise((resolve, reject) => {
      const transactionNo = parseTransactionNo(number);
      const answered = typeof caller === 'string' ? this.answered.http : this.answered.tcp;
      const poll = { posId, transactionNo, retries: 0, answered, resolve, reject };
      if (this.cache.inUse) this.fromCache.add(poll);
      else this.fromLedger.add(poll);
    });
  }

  private async readCache(polls: Poll[]): Promise<void> {
    const snapshots = await this.cache.read(polls);
    polls.forEach((poll, index) => {
      const snapshot = snapshots[index];
      if (!snapshot) return this.fromLedger.add(poll);
      poll.answered.cache += 1;
      poll.resolve(snapshot);
    });
  }
}
