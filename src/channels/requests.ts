import { z } from 'zod';
import { amount, longId, transactionNo } from '../model/fields';

/** Not strict: a field that a bank adds is no reason to lose an approval. */
export const channelEvent = z.looseObject({}).pipe(
  z.discriminatedUnion(
    'type',
    [
      z.object({ type: z.literal(['scanned', 'authorizing', 'declined']), transactionNo }),
      z.object({ type: z.literal('approved'), transactionNo, approvalNo: longId, amount }),
      z.object({ type: z.literal('reversed'), transactionNo, approvalNo: longId }),
      z.object({
        type: z.literal(['refunded', 'refund_failed']),
        transactionNo,
        refundNo: longId,
      }),
    ],
    'must be scanned, authorizing, approved, declined, reversed, refunded or refund_failed',
  ),
);

export type ChannelEvent = z.infer<typeof channelEvent>;
