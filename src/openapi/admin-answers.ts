// What the admin port answers. The console takes its types from here.
import { z } from 'zod';
import type { Channel, Merchant, Terminal } from '../model/directory';
import {
  amount,
  approvalNo,
  channelId,
  count,
  currency,
  merchantId,
  orderState,
  outcome,
  payment,
  posId,
  refundNo,
  stage,
  status,
  time,
  transactionNo,
} from './answers';

export const channel = z.object({
  channelId,
  name: z.string(),
  notifyUrl: z.string().nullable().describe("Null for the sandbox's own channels."),
  disabled: z.boolean(),
}) satisfies z.ZodType<Channel>;

export const merchant = z.object({
  merchantId,
  name: z.string(),
  channels: z.array(channelId),
  currency,
  timeZone: z.string(),
  qr: z.object({ category: z.string(), country: z.string(), name: z.string(), city: z.string() }),
  disabled: z.boolean(),
}) satisfies z.ZodType<Merchant>;

export const terminal = z.object({
  posId,
  merchantId,
  name: z.string().nullable(),
  networks: z.array(z.string()),
  networkWrites: z.boolean(),
  trace: z.boolean().describe('Whether its TCP frames are logged.'),
  disabled: z.boolean(),
}) satisfies z.ZodType<Terminal>;

const shownOnce = z.string().describe('Shown this once.');
export const channelWithSecret = channel.extend({ secret: shownOnce });
export const merchantWithKey = merchant.extend({ key: shownOnce });
export const terminalWithKey = terminal.extend({ key: shownOnce });

const order = {
  type: z.enum(['reversal.requested', 'refund.requested']),
  channelId,
  approvalNo,
  refundNo: refundNo.nullable(),
  amount,
  state: orderState,
  attempts: count,
  lastError: z.string().nullable(),
  acceptedAt: time.nullable().describe('When the channel answered 2xx.'),
};
const id = z.string().meta({ format: 'uuid' });
const resolution = { id, result: orderState.exclude(['PENDING']), note: z.string() };

export const historyEvent = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('change'),
    at: time,
    statusVersion: count,
    status,
    stage,
    refundedAmount: count,
    channel: channelId.nullable(),
    approvalNo: approvalNo.nullable(),
  }),
  z.object({
    kind: z.literal('channelEvent'),
    at: time,
    channelId,
    type: z.string(),
    approvalNo: approvalNo.nullable(),
    refundNo: refundNo.nullable(),
    amount: amount.nullable(),
    outcome,
  }),
  z.object({ kind: z.literal('order'), at: time, id, ...order, settledAt: time.nullable() }),
  z.object({ kind: z.literal('resolution'), at: time, ...resolution }),
]);

export const history = payment.extend({
  merchantId,
  description: z.string().nullable(),
  pollCount: count.describe('May lag by 10 s.'),
  resultSeenAt: time.nullable().describe('When a POS was first told the result. May lag by 10 s.'),
  events: z.array(historyEvent),
});

export const attentionItem = z.object({
  id,
  kind: z.enum(['overdueOrder', 'contradiction']),
  since: time,
  orderId: id,
  transactionNo,
  ...order,
});

export const resolved = z.object({ ...resolution, transactionNo, payment });

export type History = z.infer<typeof history>;
export type HistoryEvent = z.infer<typeof historyEvent>;
export type AttentionItem = z.infer<typeof attentionItem>;
