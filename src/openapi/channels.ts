import { z } from 'zod';
import { channelEvent } from '../channels/requests';
import { played } from '../sandbox/sandbox-service';
import { channelOrder, eventResult } from './answers';
import type { Section } from './document';

const signed = z.object({
  'webhook-id': z.string(),
  'webhook-timestamp': z.string(),
  'webhook-signature': z.string(),
});
const transactionNo = '27010284719305562841';
const approval = { approvalNo: '30018842', amount: 12000 };

export const CHANNELS: Section = {
  name: 'Channels',
  description: "What a wallet's provider reports and is asked, signed as in Standard Webhooks.",
  keys: [],
  refusals: ['malformed', 'unauthenticated', 'noPayment', 'tryAgain'],
  schemas: { ChannelEvent: channelEvent.out, EventResult: eventResult, ChannelOrder: channelOrder },
  operations: [
    {
      id: 'reportEvent',
      route: 'POST /v1/channels/{channelId}/events',
      summary: 'Report what happened to a payment',
      description: 'Send it again until the answer is 200. A repeat is `ignored`, however late.',
      headers: signed,
      body: [channelEvent.out, { type: 'approved', transactionNo, ...approval }],
      answers: { 200: ['The event is stored.', eventResult] },
    },
  ],
  webhooks: [
    {
      id: 'order',
      route: 'POST /',
      summary: 'An order to return money',
      description:
        "Posted to the channel's `notifyUrl` until it answers 2xx. The order stays open until " +
        'the channel reports `reversed`, `refunded` or `refund_failed`.',
      headers: signed,
      body: [channelOrder, { type: 'reversal.requested', transactionNo, ...approval }],
      answers: { 200: ['Any 2xx: the channel has the order.'] },
    },
  ],
};

const walletEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('expired') }),
  ...channelEvent.out.options.map((event: z.ZodObject) =>
    event.omit({ transactionNo: true }).extend(played.shape),
  ),
]);

export const SANDBOX: Section = {
  name: 'Sandbox',
  description: 'Play the wallet. A live gateway has none of this.',
  keys: ['terminalKey', 'merchantKey'],
  refusals: CHANNELS.refusals,
  schemas: { WalletEvent: walletEvent },
  operations: [
    {
      id: 'playEvent',
      route: 'POST /sandbox/payments/{transactionNo}/events',
      summary: "Report a channel's event, unsigned",
      description: '`expired` expires a pending payment now.',
      body: [walletEvent, { type: 'approved', ...approval }],
      answers: { 200: ['The event is stored.', eventResult] },
    },
  ],
};
