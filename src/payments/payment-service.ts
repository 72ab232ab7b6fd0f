import { randomInt } from 'node:crypto';
import type { LedgerClock } from '../ledger/clock';
import { readOrders } from '../ledger/payment-reads';
import type { Session } from '../ledger/pool';
import type { Access, Caller } from '../merchants/access';
import type { KnownTerminal } from '../merchants/directory';
import { parse, parseTransactionNo } from '../model/fields';
import type { Payment } from '../model/payment';
import { Refusal, tryAgain } from '../model/refusal';
import type { PollTally } from '../polling/poll-tally';
import type { Funnel, OpenPayment } from './funnel';
import { qrPayload } from './qr';
import { newPayment } from './requests';

/** A second try follows a clash of random numbers, or an order number that lapsed just then. */
const CREATE_ATTEMPTS = 3;

export interface Created {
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
    const order = { ...parse(newPayment, body), posId, merchantId: terminal.merchantId };
    const answer = (payment: Payment, repeated: boolean) => {
      return { repeated, payment, qr: qrPayload(payment, terminal.merchant) };
    };

    for (let attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
      const transactionNo = newTransactionNo(this.clock.nowMs());
      const { ttlSeconds } = this;
      const created = await this.funnel.create({ ...order, transactionNo, ttlSeconds });
      if (created) return answer(created, false);

      const [held] = await readOrders(this.session, [order]);
      if (!held?.transactionNo) continue;
      const original = await this.change(terminal, held.transactionNo, ({ row, payment }) => {
        if (payment.amount === order.amount && row.description === order.description) return;
        throw new Refusal('reused', 'orderNo is in use with another amount or description.');
      });
      return answer(original, true);
    }
    throw tryAgain();
  }

  /** FINAL: the POS has handed over the goods. */
  async confirm(caller: Caller, posId: string, transactionNo: unknown): Promise<Payment> {
    const terminal = await this.access.admit(caller, posId, 'basic');
    const payment = await this.change(terminal, parseTransactionNo(transactionNo), (open) =>
      open.move('confirm'),
    );
    if (payment.status === 'APPROVED') return payment;
    throw new Refusal('wrongState', `A ${payment.status} payment cannot be confirmed.`, payment);
  }

  private async change(
    { posId }: KnownTerminal,
    transactionNo: string,
    decide: (open: OpenPayment) => unknown,
  ): Promise<Payment> {
    const { payment } = await this.funnel.change(
      transactionNo,
      (row) => row.posId === posId,
      decide,
    );
    if (payment.status !== 'PENDING') this.tally.add(transactionNo, 0, true);
    return payment;
  }
}

/** The UTC day, which keeps new rows together in the indexes, and 14 random digits. */
function newTransactionNo(nowMs: number): string {
  const day = new Date(nowMs).toISOString().slice(2, 10).replaceAll('-', '');
  return day + String(randomInt(1e14)).padStart(14, '0');
}
