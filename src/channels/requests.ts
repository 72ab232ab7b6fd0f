import { z } from 'zod';
import { amount, longId, transactionNo } from '../model/fields';

/** Not strict: a field that a bank adds is no reason to lose an approval. */
export const channelEvent = z
  .looseObject({})
  .pipe(
    z.discriminatedUnion(
      'type',
      [
        z.object({ type: z.literal(['scanned', 'authorizing', 'declined']), transactionNo }),
        z.object({ type: z.literal('approved'), transactionNo, approvalNo: longId, amount }),
      ],
      'must be scanned, authorizing, approved or declined',
    ),
  );

export type ChannelEvent = z.infer<typeof channelEvent>;
