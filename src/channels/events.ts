import {
  insertChannelEvent,
  type Outcome,
  readReports,
  type Report,
} from '../ledger/channel-events';
import { queueReversal } from '../ledger/channel-orders';
import type { Move } from '../model/states';
import type { OpenPayment } from '../payments/funnel';
import type { ChannelEvent } from './requests';

/** Stores a channel's event, and does to the payment what it calls for. */
export async function applyEvent(open: OpenPayment, channelId: string, event: ChannelEvent) {
  const report = { approvalNo: null, refundNo: null, amount: null, ...event, channelId };
  const earlier = await readReports(open.session, event.transactionNo);
  const outcome = earlier.some((other) => isSame(other, report))
    ? 'ignored'
    : await decide(open, channelId, event, earlier);
  await insertChannelEvent(open.session, { ...report, outcome });
  return outcome;
}

const isSame = (one: Report, other: Report) =>
  one.channelId === other.channelId &&
  one.type === other.type &&
  one.approvalNo === other.approvalNo &&
  one.refundNo === other.refundNo;

async function decide(
  open: OpenPayment,
  channelId: string,
  event: ChannelEvent,
  earlier: Report[],
): Promise<Outcome> {
  const attempt = async (move: Move) => ((await open.move(move)) ? 'applied' : 'ignored');
  // Another wallet that has scanned the code may yet pay.
  const alone = earlier.every((report) => report.channelId === channelId);

  switch (event.type) {
    case 'scanned':
      return attempt('scan');
    case 'authorizing':
      return attempt('authorize');
    case 'declined':
      return alone ? attempt('decline') : 'ignored';
    case 'approved': {
      const approval = { channel: channelId, approvalNo: event.approvalNo };
      const rightAmount = event.amount === open.payment.amount;
      if (rightAmount && (await open.move('approve', { approval }))) return 'applied';
      await queueReversal(open.session, { ...event, channelId });
      return 'reversing';
    }
  }
}
