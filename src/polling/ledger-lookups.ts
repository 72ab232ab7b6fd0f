import type { SnapshotCache } from '../cache/snapshot-cache';
import { type OrderKey, readOrderNumbers } from '../ledger/order-numbers';
import { readPayments } from '../ledger/payment-reads';
import type { Session } from '../ledger/pool';
import type { LedgerSnapshot, PaymentKey, Snapshot } from '../model/payment';
import { noSuchPayment, tryAgain } from '../model/refusal';
import type { Funnel } from '../payments/funnel';
import { Batcher } from '../runtime/batcher';

const LIMITS = { maxSize: 500, maxInFlight: 2, maxQueuedBatches: 100, maxWaitMs: 1000 };
/** How long a poll keeps trying while someone else has its overdue payment locked. */
const LOCKED_RETRY_MS = 25;
const LOCKED_RETRIES = 40;

export interface Lookup extends PaymentKey {
  retries: number;
  reject(error: unknown): void;
}

interface OrderLookup extends OrderKey {
  resolve(transactionNo: string): void;
  reject(error: unknown): void;
}

/** What polls ask of the ledger: always in batches, and on the poll pool. */
export class LedgerLookups<T extends Lookup> {
  private readonly reads = new Batcher<T>(LIMITS, (lookups) => this.read(lookups));
  private readonly expiries = new Batcher<T>({ ...LIMITS, maxInFlight: 1 }, (lookups) =>
    this.expire(lookups),
  );
  private readonly orders = new Batcher<OrderLookup>({ ...LIMITS, maxInFlight: 1 }, (lookups) =>
    this.findOrders(lookups),
  );

  constructor(
    private readonly session: Session,
    private readonly cache: SnapshotCache,
    private readonly funnel: Funnel,
    private readonly answer: (lookup: T, snapshot: Snapshot) => void,
  ) {}

  add(lookup: T): void {
    this.reads.add(lookup);
  }

  transactionNoOf(order: OrderKey): Promise<string> {
    return new Promise((resolve, reject) => this.orders.add({ ...order, resolve, reject }));
  }

  private async read(lookups: T[]): Promise<void> {
    const ticket = this.cache.ticket();
    const rows = byNumber(await readPayments(this.session, numbersOf(lookups)));
    const answered: LedgerSnapshot[] = [];
    for (const lookup of lookups) {
      const row = rows.get(lookup.transactionNo);
      if (row?.posId !== lookup.posId) {
        lookup.reject(noSuchPayment());
      } else if (row.overdue) {
        this.expiries.add(lookup);
      } else {
        this.answer(lookup, row);
        answered.push(row);
      }
    }
    void this.cache.refill(ticket, answered);
  }

  private async expire(lookups: T[]): Promise<void> {
    const expired = byNumber(await this.funnel.expire(numbersOf(lookups)));
    for (const lookup of lookups) {
      const row = expired.get(lookup.transactionNo);
      if (row) this.answer(lookup, row);
      else if (lookup.retries++ >= LOCKED_RETRIES) lookup.reject(tryAgain());
      // An approval may be winning, or another node expiring it. Read what comes of that.
      else setTimeout(() => this.reads.add(lookup), LOCKED_RETRY_MS);
    }
  }

  private async findOrders(lookups: OrderLookup[]): Promise<void> {
    const nameOf = ({ posId, orderNo }: OrderKey) => `${posId} ${orderNo}`;
    const rows = await readOrderNumbers(this.session, lookups);
    const numbers = new Map(rows.map((row) => [nameOf(row), row.transactionNo]));
    for (const lookup of lookups) {
      const transactionNo = numbers.get(nameOf(lookup));
      if (transactionNo) lookup.resolve(transactionNo);
      else lookup.reject(noSuchPayment());
    }
  }
}

const numbersOf = (lookups: Lookup[]) => lookups.map((lookup) => lookup.transactionNo);

const byNumber = <Row extends PaymentKey>(rows: Row[]) =>
  new Map(rows.map((row) => [row.transactionNo, row]));
