import type { SnapshotCache } from '../cache/snapshot-cache';
import type { Ledger } from '../ledger/ledger';
import { type LockedRow, lockPayment } from '../ledger/payment-reads';
import {
  applyTransition,
  type Changes,
  expireOverdue,
  insertPayment,
  type NewPayment,
} from '../ledger/payment-writes';
import type { Session } from '../ledger/pool';
import { type LedgerSnapshot, type Payment, paymentOf } from '../model/payment';
import { noSuchPayment, Refusal } from '../model/refusal';
import { type Move, TRANSITIONS } from '../model/states';
import { Turns } from '../runtime/turns';

const SWEEP_SIZE = 500;
const MAX_TURN_WAIT_MS = 2000;

/** A payment inside its transaction, locked, and already expired if it was overdue. */
export interface OpenPayment {
  readonly session: Session;
  readonly row: LockedRow;
  /** As it stands after the moves so far. */
  payment: Payment;
  /** False if the state machine does not allow the move from here. */
  move(move: Move, changes?: Changes): Promise<boolean>;
}

/** To be returned, not thrown: the payment that it shows may have just expired, and must commit. */
export const notAllowed = (open: OpenPayment, detail: string) =>
  new Refusal('wrongState', detail, open.payment);

/** The only way in which a payment changes: in the ledger first, and after the commit in the cache. */
export class Funnel {
  /** However many requests wait for one locked payment, they hold one connection between them. */
  private readonly turns = new Turns(MAX_TURN_WAIT_MS);

  constructor(
    private readonly ledger: Ledger,
    private readonly cache: SnapshotCache,
    /** Stands in for Redis's hints, on this node alone, when there are none. */
    private readonly hint: (transactionNo: string) => void,
  ) {}

  /** Nothing if the order number or the transaction number is taken. */
  async create(payment: NewPayment): Promise<Payment | undefined> {
    const [created] = await this.commit(async () => {
      const row = await insertPayment(this.ledger.payments, payment);
      return row ? [row] : [];
    });
    return created && paymentOf(created);
  }

  /**
   * Lets `decide` act on one payment. Throwing rolls back, so a refusal that should keep an expiry
   * is returned instead. The cache is written even if nothing changed, because a repeat can be
   * answered before its original has written.
   */
  async change<T>(
    transactionNo: string,
    isVisible: (row: LockedRow) => boolean,
    decide: (open: OpenPayment) => Promise<T> | T,
  ): Promise<{ result: T; payment: Payment }> {
    let result!: T;
    const work = async (session: Session) => {
      const row = await lockPayment(session, transactionNo);
      if (!row || !isVisible(row)) throw noSuchPayment();

      let latest: LedgerSnapshot = row;
      const open: OpenPayment = {
        session,
        row,
        payment: paymentOf(row),
        async move(move, changes = {}) {
          const moved = await applyTransition(session, transactionNo, TRANSITIONS[move], changes);
          if (!moved) return false;
          latest = moved;
          open.payment = paymentOf(moved);
          return true;
        },
      };
      if (row.overdue) await open.move('expire');
      result = await decide(open);
      return [latest];
    };
    const [committed] = await this.turns.take(transactionNo, () =>
      this.commit(() => this.ledger.payments.transaction(work)),
    );
    return { result, payment: paymentOf(committed!) };
  }

  /** For polls, on their own pool. Returns those that it expired; others have the rest locked. */
  expire(transactionNos: string[]): Promise<LedgerSnapshot[]> {
    const { polls } = this.ledger;
    return this.commit(() => expireOverdue(polls, transactionNos.length, transactionNos));
  }

  /** Expires what nobody polls. True if there may be more. */
  async sweep(): Promise<boolean> {
    const expired = await this.commit(() => expireOverdue(this.ledger.background, SWEEP_SIZE));
    return expired.length === SWEEP_SIZE;
  }

  private async commit(write: () => Promise<LedgerSnapshot[]>): Promise<LedgerSnapshot[]> {
    const ticket = this.cache.ticket();
    const committed = await write();
    await this.cache.writeCommitted(ticket, committed);
    if (!this.cache.inUse) for (const { transactionNo } of committed) this.hint(transactionNo);
    return committed;
  }
}
