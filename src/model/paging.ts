import { z } from 'zod';
import { digits } from './fields';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export const pageLimit = digits(1, 100).default(20);

/** A cursor is opaque to callers: it holds the sort key of the last item that they were shown. */
export const pageCursor = <Key>(key: z.ZodType<Key>) =>
  z
    .string('must be given once')
    .transform((cursor, context) => {
      try {
        return key.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
      } catch {
        const message = 'must be the nextCursor of an earlier page of this list';
        context.issues.push({ code: 'custom', message, input: cursor });
        return z.NEVER;
      }
    })
    .optional();

/** `rows` were read with a limit one over the page's, to learn whether there are more. */
export function pageOf<Item>(
  rows: Item[],
  limit: number,
  keyOf: (item: Item) => unknown,
): Page<Item> {
  const items = rows.slice(0, limit);
  if (rows.length <= limit) return { items, nextCursor: null };
  const key = JSON.stringify(keyOf(items.at(-1)!));
  return { items, nextCursor: Buffer.from(key).toString('base64url') };
}
