import { z } from 'zod';
import { amount, longId, text } from '../model/fields';

/** Strict, so that a field we would not honour, such as `currency`, is refused and not ignored. */
export const newPayment = z.strictObject({
  orderNo: longId,
  amount,
  // A fixed-width field cannot tell empty from absent, nor keep trailing spaces.
  description: text(200)
    .nullish()
    .transform((description) => description?.trimEnd() || null),
});
