import { z } from 'zod';
import { amount, longId, text, transactionNo } from '../model/fields';

/** Strict, so that a field we would not honour, such as `currency`, is refused and not ignored. */
export const newPayment = z.strictObject({
  orderNo: longId,
  amount,
  // A fixed-width field cannot tell empty from absent, nor keep trailing spaces.
  description: text(200)
    .nullish()
    .transform((description) => description?.trimEnd() || null),
});

export const newRefund = z.strictObject({ refundNo: longId, amount });

export const cancellation = z
  .object({ transactionNo: transactionNo.optional(), orderNo: longId.optional() })
  .refine((target) => !target.transactionNo !== !target.orderNo, {
    error: 'must give transactionNo or orderNo, and only one of them',
  });

export const resolution = z.strictObject({
  note: text(1000).regex(/\S/, 'must not be empty'),
  result: z.enum(['SUCCEEDED', 'FAILED'], 'must be SUCCEEDED or FAILED').optional(),
});
