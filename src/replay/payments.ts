// What a capture tells of its payments, and the order in which their exchanges must have happened.
import type { Operation, Value } from '../frames/profile';
import { hasSucceeded, isRefusal } from '../frames/vocabulary';
import { RESPONSE_CODES, type Stage, STAGES, type Status } from '../model/states';
import type { Exchange } from './script';

export interface Payment {
  posId: string;
  transactionNo?: string;
  orderNo?: string;
  /** The terminal used this order number before, for another payment. */
  reusesOrderNo?: boolean;
  amount?: number;
  /** Of its creation, if the capture holds that. */
  creation?: Exchange;
  approvalNo?: string;
  /** Those that show that it exists. */
  exchanges: Exchange[];
}

/** As much of it as the profile shows. */
export interface State {
  status: Status;
  stage?: Stage;
  version?: number;
  refundedAmount?: number;
}

const STATUSES = new Map<Value, Status>(
  Object.entries(RESPONSE_CODES).flatMap(([status, code]) => [
    [status, status as Status],
    [code, status as Status],
  ]),
);
const WITHOUT_PAYMENT: (Operation | undefined)[] = [undefined, 'echo', 'signOn'];

export function stateShownBy({ operation, answered }: Exchange): State | undefined {
  const byCode = operation === 'refund' ? undefined : answered.responseCode;
  const status = STATUSES.get(answered.status) ?? STATUSES.get(byCode);
  if (!status) return undefined;
  return {
    status,
    stage: STAGES.find((stage) => stage === answered.stage),
    version: answered.statusVersion as number | undefined,
    refundedAmount: answered.refundedAmount as number | undefined,
  };
}

/** A creation is refused as not allowed if its order was cancelled first. */
export const isBarred = ({ operation, answered }: Exchange) =>
  operation === 'create' && isRefusal(answered, 'wrongState');

function showsPayment(exchange: Exchange): boolean {
  const { operation, answered } = exchange;
  if (WITHOUT_PAYMENT.includes(operation) || isBarred(exchange)) return false;
  // Where refusals share a word, only the status tells one that is about the payment's state.
  if (STATUSES.has(answered.status)) return true;
  return !isRefusal(answered, 'malformed', 'unauthenticated', 'noTerminal', 'noPayment');
}

/** The payment that each exchange is about, including those that name one and are refused. */
export function findPayments(exchanges: Exchange[]): Map<Exchange, Payment> {
  const found = new Map<Exchange, Payment>();
  const byNumber = new Map<Value, Payment>();
  const byOrder = new Map<string, Payment>();
  for (const exchange of exchanges.filter(showsPayment)) {
    const { asked, answered, operation, posId = '' } = exchange;
    const transactionNo = (asked.transactionNo ?? answered.transactionNo) as string | undefined;
    const orderNo = (asked.orderNo ?? answered.orderNo) as string | undefined;
    const order = `${posId} ${orderNo}`;
    const ordered = byOrder.get(order);
    const isSameOrder = ordered && !(ordered.transactionNo && transactionNo);
    const payment =
      byNumber.get(transactionNo) ?? (isSameOrder ? ordered : { posId, exchanges: [] });

    if (transactionNo) byNumber.set((payment.transactionNo = transactionNo), payment);
    if (orderNo && !payment.orderNo) {
      Object.assign(payment, { orderNo, reusesOrderNo: ordered !== undefined });
      byOrder.set(order, payment);
    }
    if (operation === 'create' && hasSucceeded(answered)) payment.creation ??= exchange;
    const amount = operation === 'refund' ? undefined : answered.amount;
    const known = payment.creation?.asked.amount ?? (amount || undefined);
    payment.amount ??= known as number | undefined;
    payment.approvalNo ??= answered.approvalNo as string | undefined;
    payment.exchanges.push(exchange);
    found.set(exchange, payment);
  }
  for (const exchange of exchanges) {
    const named = byNumber.get(exchange.asked.transactionNo);
    if (named && !found.has(exchange)) found.set(exchange, named);
  }
  return found;
}

function progressOf({ status, stage, version = 0 }: State): number {
  const byStatus = status === 'PENDING' ? 0 : status === 'APPROVED' ? 1 : 2;
  return byStatus * 1e12 + STAGES.indexOf(stage ?? 'ISSUED') * 1e10 + version;
}

/**
 * The order of replies, except where two exchanges about one payment overlapped: then the one that
 * saw the earlier state goes first, whichever reply won the race. Sorts each payment's list too.
 */
export function inCausalOrder(exchanges: Exchange[], payments: Iterable<Payment>): Exchange[] {
  const places = new Map<Exchange, number>();
  const progress = new Map<Exchange, number>();
  for (const payment of payments) {
    let leaders: Exchange[] = [];
    for (const exchange of payment.exchanges) {
      const state = stateShownBy(exchange);
      if (!state) continue;
      const own = progressOf(state);
      progress.set(exchange, own);
      // Only the first to show each state can be overtaken, and there are few states.
      const ahead = leaders.find((other) => progress.get(other)! > own);
      if (ahead && exchange.startedAt <= ahead.endedAt) places.set(exchange, ahead.endedAt - 0.5);
      else if (!ahead && progress.get(leaders.at(-1)!) !== own) {
        leaders = [...leaders.slice(-15), exchange];
      }
    }
  }
  const compare = (a: Exchange, b: Exchange) =>
    (places.get(a) ?? a.endedAt) - (places.get(b) ?? b.endedAt) ||
    progress.get(a)! - progress.get(b)!;
  for (const payment of payments) payment.exchanges.sort(compare);
  return exchanges.toSorted(compare);
}
