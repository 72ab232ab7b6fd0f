// The rules for returning money. Each runs inside the funnel, on a locked payment.
import {
  type Order,
  type OrderResult,
  queueOrder,
  readChannelOrders,
  settleOrders,
} from '../ledger/channel-orders';
import { Refusal } from '../model/refusal';
import { notAllowed, type OpenPayment } from './funnel';

const NET_CANCEL_WINDOW_MS = 3_600_000;
/** Keeps `statusVersion` within the four digits that a frame has for it. */
const MAX_REFUNDS = 1000;

interface Refund {
  refundNo: string;
  amount: number;
  state: Order['state'];
}

export async function refundsOf({ session, payment }: OpenPayment): Promise<Order[]> {
  const orders = await readChannelOrders(session, payment.transactionNo);
  return orders.filter((order) => order.refundNo !== null);
}

const countsAgainstAmount = (refund: Order) => refund.state !== 'FAILED';

/** Absent only if the payment is not approved, or was approved by hand in SQL. */
function approvalOf({ payment }: OpenPayment) {
  const { status, transactionNo, channel: channelId, approvalNo } = payment;
  const isKnown = status === 'APPROVED' && channelId !== null && approvalNo !== null;
  return isKnown ? { transactionNo, channelId, approvalNo } : undefined;
}

export async function cancel(open: OpenPayment): Promise<Refusal | undefined> {
  const { status, stage, approvedAt, amount } = open.payment;
  if (status === 'PENDING') await open.move('cancel');
  if (status === 'REFUNDED') return notAllowed(open, 'A REFUNDED payment cannot be cancelled.');
  if (status !== 'APPROVED') return undefined;

  const tooLate = (reason: string) => notAllowed(open, `${reason}: refund it instead.`);
  const approval = approvalOf(open);
  if (!approval) return notAllowed(open, 'The payment names no approval to reverse.');
  if (stage === 'CONFIRMED') return tooLate('The payment is confirmed');
  if (open.row.nowMs - Date.parse(approvedAt ?? '') > NET_CANCEL_WINDOW_MS) {
    return tooLate('The payment was approved over an hour ago');
  }
  if ((await refundsOf(open)).some(countsAgainstAmount)) return tooLate('The payment has a refund');

  if (!(await open.move('netCancel'))) return tooLate(`The payment is at stage ${stage}`);
  await queueOrder(open.session, { ...approval, refundNo: null, amount });
  return undefined;
}

export async function requestRefund(
  open: OpenPayment,
  { refundNo, amount }: Omit<Refund, 'state'>,
): Promise<{ repeated: boolean; refund: Refund } | Refusal> {
  const refunds = await refundsOf(open);
  const original = refunds.find((refund) => refund.refundNo === refundNo);
  if (original?.amount === amount) {
    return { repeated: true, refund: { refundNo, amount, state: original.state } };
  }
  if (original) return new Refusal('reused', 'refundNo is in use with another amount.');

  const approval = approvalOf(open);
  if (!approval) return notAllowed(open, 'Only a payment that stands approved can be refunded.');
  if (refunds.length >= MAX_REFUNDS) {
    return notAllowed(open, `A payment can have at most ${MAX_REFUNDS} refunds.`);
  }
  const taken = refunds.filter(countsAgainstAmount).reduce((sum, { amount }) => sum + amount, 0);
  const left = open.payment.amount - taken;
  if (amount > left) return new Refusal('overRefund', `amount is over the ${left} that is left.`);

  await queueOrder(open.session, { ...approval, refundNo, amount });
  return { repeated: false, refund: { refundNo, amount, state: 'PENDING' } };
}

/** Gives an open order its result, and the payment what follows from that. */
export async function settle(open: OpenPayment, order: Order, result: OrderResult): Promise<void> {
  await settleOrders(open.session, [order], result);
  if (order.refundNo === null || result === 'FAILED') return;
  const refundedAmount = open.payment.refundedAmount + order.amount;
  const whole = refundedAmount === open.payment.amount;
  await open.move(whole ? 'refundRest' : 'refundPart', { refundedAmount });
}
