// What the POS port answers. Only the documents use these: the tests hold real answers to them.
import { z } from 'zod';
import * as fields from '../model/fields';
import type { Payment } from '../model/payment';
import { RESPONSE_CODES, STAGES, type Status } from '../model/states';

/** Without an example, viewers make up noise that fits the pattern. */
export const like = <Schema extends z.ZodType>(schema: Schema, example: z.infer<Schema>) =>
  schema.meta({ examples: [example] });

export const transactionNo = like(fields.transactionNo, '27010284719305562841');
export const posId = like(fields.shortId, 'POS-0001');
export const merchantId = like(fields.shortId, 'cafe');
export const channelId = like(fields.shortId, 'bank-qr');
export const approvalNo = like(fields.longId, '30018842');
export const refundNo = like(fields.longId, 'R-1');
export const amount = like(fields.amount, 12000);
export const time = like(z.string(), '2027-01-02T03:04:05.678Z').meta({ format: 'date-time' });
export const count = z.int().min(0);
export const status = z.enum(Object.keys(RESPONSE_CODES) as Status[]);
export const stage = z.enum(STAGES);
export const orderState = z.enum(['PENDING', 'SUCCEEDED', 'FAILED']);
export const outcome = z.enum(['applied', 'ignored', 'reversing']);
export const currency = z.string().meta({ description: 'ISO 4217.', examples: ['KRW'] });

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  z.object({
    items: z.array(item),
    nextCursor: z.string().nullable().describe('The `cursor` of the next page; null on the last.'),
  });

export const payment = z.object({
  transactionNo,
  posId,
  orderNo: like(fields.longId, 'A-1042'),
  status,
  stage: stage.describe('Stages only advance, and may be skipped.'),
  responseCode: z.enum(Object.values(RESPONSE_CODES)).describe("The status's code, as over TCP."),
  statusVersion: z.int().min(1).describe('Rises with every change.'),
  amount: amount.describe("In the currency's minor units."),
  refundedAmount: count.describe('Only refunds that have succeeded.'),
  currency,
  channel: channelId.nullable(),
  approvalNo: approvalNo.nullable(),
  createdAt: time,
  approvedAt: time.nullable(),
  expiresAt: time,
}) satisfies z.ZodType<Payment>;

export const createdPayment = payment.extend({
  qr: z.string().describe('An EMVCo payload, to show as a QR code.'),
});

export const refund = z.object({ refundNo, amount, state: orderState });

export const eventResult = z.object({
  outcome: outcome.describe(
    '`applied`: it changed something. `ignored`: a repeat, or overtaken. ' +
      "`reversing`: the approval cannot be accepted, and the customer's money must go back.",
  ),
  payment: payment
    .pick({ transactionNo: true, status: true, amount: true, currency: true, expiresAt: true })
    .extend({ merchantName: z.string().nullable() }),
});

const order = { transactionNo, approvalNo, amount };
export const channelOrder = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reversal.requested'), ...order }),
  z.object({ type: z.literal('refund.requested'), ...order, refundNo }),
]);

export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int().min(400).max(599),
    detail: z.string().describe('What is wrong, naming the field if one is to blame.'),
    responseCode: z.string().describe('Four digits, as over TCP.'),
    payment: payment.optional().describe('With 4090: the payment as it stands.'),
  })
  .describe('An RFC 9457 problem document.');
