import { z } from 'zod';
import { longId, shortId, transactionNo } from '../model/fields';

interface Parameter {
  description?: string;
  /** For one in a path. The others come with their operation's schema. */
  schema?: z.ZodType;
  example?: string;
}

/** A name means the same in every operation. The examples work in the sandbox. */
export const PARAMETERS: Record<string, Parameter> = {
  posId: { schema: shortId, example: 'POS-0001', description: "The terminal's id." },
  merchantId: { schema: shortId, example: 'demo', description: "The merchant's id." },
  channelId: { schema: shortId, example: 'sandbox', description: "The channel's id." },
  transactionNo: { schema: transactionNo, description: "The gateway's number for the payment." },
  orderNo: { schema: longId, example: 'A-1042', description: "The till's number for the sale." },
  id: { schema: z.string(), description: "The item's `id`." },
  after: { description: 'With `wait`: hold the answer until `statusVersion` is above this.' },
  wait: { description: 'With `after`: hold the answer for at most this many seconds.' },
  limit: { description: 'Items on a page; 20 by default.' },
  cursor: { description: 'The `nextCursor` of the page before.' },
  search: { description: 'Part of an id or a name, in any letter case.' },
  'webhook-id': { description: "The message's id, the same each time it is sent." },
  'webhook-timestamp': { description: 'Unix time in seconds, within five minutes of now.' },
  'webhook-signature': {
    description: '`v1,` and the base64 HMAC-SHA256 of `id.timestamp.body` under the secret.',
  },
};
