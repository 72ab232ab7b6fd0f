import type { z } from 'zod';
import { StartFailure } from '../runtime/failure';

/** Checks a command's options, and names each wrong one as it is typed. */
export function readOptions<Options>(schema: z.ZodType<Options>, given: unknown): Options {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => {
    const flag = String(path[0]).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return `--${flag} ${message}`;
  });
  throw new StartFailure(`${problems.join('; ')}.`);
}
