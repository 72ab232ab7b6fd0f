import { randomInt } from 'node:crypto';
import type { LedgerClock } from '../ledger/clock';
import { findOrBar, readOrderNumbers } from '../ledger/order-numbers';
import type { Session } from '../ledger/pool';
import type { Access, Caller } from '../merchants/access';
import { parse, parseTransactionNo } from '../model/fields';
import type { Payment } from '../model/payment';
import { Refusal, tryAgain } from '../model/refusal';
import type { PollTally } from '../polling/poll-tally';
import { type Funnel, notAllowed, type OpenPayment } from './funnel';
import { cancel, requestRefund } from './giving-back';
import { qrPayload } from './qr';
import { cancellation, newPayment, newRefund } from './requests';

/** A second try follows a clash of random numbers, or an order number that lapsed just then. */
const CREATE_ATTEMPTS = 3;

interface Created {
  repeated: boolean;
  payment: Payment;
  qr: string;
}

/** What a POS does to a payment. All of it is decided in the ledger. */
export class PaymentService {
  constructor(
    private readonly access: Access,
    private readonly funnel: Funnel,
    private readonly session: Session,
    private readonly clock: LedgerClock,
    private readonly tally: PollTally,
    private readonly ttlSeconds: number,
  ) {}

  async create(caller: Caller, posId: string, body: unknown): Promise<Created> {
    const terminal = await this.access.admit(caller, posId, 'write');
    const order = { ...parse(newPayment, body), posId, merchantId: terminal.merchant.merchantId };
    const answer = (payment: Payment, repeated: boolean) => {
      return { repeated, payment, qr: qrPayload(payment, terminal.merchant) };
    };

    for (let attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
      const transactionNo = newTransactionNo(this.clock.nowMs());
      const { ttlSeconds } = this;
      const created = await this.funnel.create({ ...order, transactionNo, ttlSeconds });
      if (created) return answer(created, false);

      const [held] = await readOrderNumbers(this.session, [order]);
      if (!held) continue;
      if (!held.transactionNo) {
        throw new Refusal('wrongState', 'orderNo was cancelled before it was created.');
      }
      const original = await this.change(posId, held.transactionNo, ({ row, payment }) => {
        if (payment.amount === order.amount && row.description === order.description) return;
        return new Refusal('reused', 'orderNo is in use with another amount or description.');
      });
      return answer(original.payment, true);
    }
    throw tryAgain();
  }

  /** FINAL: the POS has handed over the goods. */
  async confirm(caller: Caller, posId: string, transactionNo: unknown): Promise<Payment> {
    await this.access.admit(caller, posId, 'basic');
    const { payment } = await this.change(posId, transactionNo, async (open) => {
      const { status } = open.payment;
      if (status === 'APPROVED') return open.move('confirm');
      return notAllowed(open, `A ${status} payment cannot be confirmed.`);
    });
    return payment;
  }

  /** `target` has `transactionNo` or `orderNo`. */
  async cancel(caller: Caller, posId: string, target: unknown): Promise<Payment> {
    await this.access.admit(caller, posId, 'write');
    const { transactionNo, orderNo } = parse(cancellation, target, 'A cancel');
    const number = orderNo ? await findOrBar(this.session, { posId, orderNo }) : transactionNo;
    if (!number) {
      throw new Refusal(
        'noPayment',
        'There is no such order, and for an hour it cannot be created.',
      );
    }
    return (await this.change(posId, number, cancel)).payment;
  }

  async refund(caller: Caller, posId: string, transactionNo: unknown, body: unknown) {
    await this.access.admit(caller, posId, 'write');
    const refund = parse(newRefund, body);
    return (await this.change(posId, transactionNo, (open) => requestRefund(open, refund))).result;
  }

  private async change<T>(
    posId: string,
    number: unknown,
    decide: (open: OpenPayment) => Promise<T | Refusal> | T | Refusal,
  ): Promise<{ result: T; payment: Payment }> {
    const transactionNo = parseTransactionNo(number);
    const isOwn = (row: { posId: string }) => row.posId === posId;
    const { result, payment } = await this.funnel.change(transactionNo, isOwn, decide);
    const shown = result instanceof Refusal ? result.payment : payment;
    if (shown && shown.status !== 'PENDING') this.tally.add(transactionNo, 0, true);
    if (result instanceof Refusal) throw result;
    return { result, payment };
  }
}

/** The UTC day, which keeps new rows together in the indexes, and 14 random digits. */
function newTransactionNo(nowMs: number): string {
  const day = new Date(nowMs).toISOString().slice(2, 10).replaceAll('-', '');
  return day + String(randomInt(1e14)).padStart(14, '0');
}
