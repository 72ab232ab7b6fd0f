// What each of a channel's events does. All of it runs inside the funnel, on a locked payment.
import { flagContradiction } from '../ledger/attention';
import {
  insertChannelEvent,
  type Outcome,
  readReports,
  type Report,
} from '../ledger/channel-events';
import {
  type OrderResult,
  queueOrder,
  readChannelOrders,
  settleOrders,
} from '../ledger/channel-orders';
import { Refusal } from '../model/refusal';
import type { Move } from '../model/states';
import type { OpenPayment } from '../payments/funnel';
import { refundsOf, settle } from '../payments/giving-back';
import type { ChannelEvent } from './requests';

interface Context {
  open: OpenPayment;
  channelId: string;
  /** What this channel has said of the payment before. */
  said: Report[];
  /** No other channel has reported. One that has scanned the code may yet pay. */
  alone: boolean;
}

export async function applyEvent(open: OpenPayment, channelId: string, event: ChannelEvent) {
  const report = { approvalNo: null, refundNo: null, amount: null, ...event, channelId };
  const earlier = await readReports(open.session, event.transactionNo);
  const said = earlier.filter((other) => other.channelId === channelId);
  const isRepeat = said.some(
    ({ type, approvalNo, refundNo }) =>
      type === report.type && approvalNo === report.approvalNo && refundNo === report.refundNo,
  );
  const context = { open, channelId, said, alone: said.length === earlier.length };
  const outcome = isRepeat ? 'ignored' : await decide(context, event);
  await insertChannelEvent(open.session, { ...report, outcome });
  return outcome;
}

async function decide(context: Context, event: ChannelEvent): Promise<Outcome> {
  switch (event.type) {
    case 'scanned':
      return attempt(context, 'scan');
    case 'authorizing':
      return attempt(context, 'authorize');
    case 'declined':
      return context.alone ? attempt(context, 'decline') : 'ignored';
    case 'approved':
      return approved(context, event.approvalNo, event.amount);
    case 'reversed':
      return reversed(context, event.approvalNo);
    case 'refunded':
      return refundSettled(context, event.refundNo, 'SUCCEEDED');
    case 'refund_failed':
      return refundSettled(context, event.refundNo, 'FAILED');
  }
}

const attempt = async ({ open }: Context, move: Move): Promise<Outcome> =>
  (await open.move(move)) ? 'applied' : 'ignored';

const hasSaid = ({ said }: Context, type: string, approvalNo: string) =>
  said.some((report) => report.type === type && report.approvalNo === approvalNo);

const isThePayments = ({ open: { payment }, channelId }: Context, approvalNo: string) =>
  payment.channel === channelId && payment.approvalNo === approvalNo;

async function approved(context: Context, approvalNo: string, amount: number): Promise<Outcome> {
  const { open, channelId } = context;
  // The second can hold with no event behind it, if an operator entered the approval in SQL.
  if (hasSaid(context, 'reversed', approvalNo) || isThePayments(context, approvalNo)) {
    return 'ignored';
  }
  const approval = { channel: channelId, approvalNo };
  if (amount === open.payment.amount && (await open.move('approve', { approval }))) {
    return 'applied';
  }

  const { transactionNo } = open.payment;
  await queueOrder(open.session, { transactionNo, channelId, approvalNo, refundNo: null, amount });
  return 'reversing';
}

async function reversed(context: Context, approvalNo: string): Promise<Outcome> {
  const { open, channelId } = context;
  const orders = await readChannelOrders(open.session, open.payment.transactionNo);
  const pending = orders.filter(
    (order) =>
      order.state === 'PENDING' && order.channelId === channelId && order.approvalNo === approvalNo,
  );

  const asked = pending.find((order) => order.refundNo === null);
  if (asked) {
    await settle(open, asked, 'SUCCEEDED');
    return 'applied';
  }
  if (isThePayments(context, approvalNo)) {
    await settleOrders(open.session, pending, 'FAILED');
    return attempt(context, 'reverse');
  }
  const overtookItsApproval = !hasSaid(context, 'approved', approvalNo);
  return overtookItsApproval && context.alone ? attempt(context, 'reverseEarly') : 'ignored';
}

async function refundSettled(
  { open, channelId }: Context,
  refundNo: string,
  result: OrderResult,
): Promise<Outcome> {
  const refunds = await refundsOf(open);
  const refund = refunds.find((one) => one.refundNo === refundNo && one.channelId === channelId);
  if (!refund) throw new Refusal('noPayment', 'The payment has no refund with this refundNo.');
  if (refund.state === 'PENDING') {
    await settle(open, refund, result);
    return 'applied';
  }
  if (refund.state !== result) await flagContradiction(open.session, refund.id);
  return 'ignored';
}
