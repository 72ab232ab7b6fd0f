import { z } from 'zod';
import { Refusal } from './refusal';

const ID = /^[A-Za-z0-9][A-Za-z0-9._-]*$/;
const TRANSACTION_NO = /^\d{20}$/;
const MAX_AMOUNT = 999_999_999_999;

const utf8 = new TextDecoder();

const idOf = (maxLength: number) => {
  const error =
    `must be 1 to ${maxLength} letters, digits, ".", "_" or "-", ` +
    'starting with a letter or digit';
  return z.string({ error }).max(maxLength, { error, abort: true }).regex(ID, error);
};

export const wholeNumber = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.int({ error }).min(min, error).max(max, error);
};

/** A whole number that may arrive as text, as in a query or an environment variable. */
export const digits = (min: number, max: number) =>
  z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    wholeNumber(min, max),
  );

/** U+FFFD is what a decoder leaves where the bytes were in another encoding. */
export const text = (maxLength: number) =>
  z
    .string('must be text')
    .max(maxLength, `must be at most ${maxLength} characters`)
    .refine((value) => !/\p{Cc}/u.test(value), 'must not hold control characters')
    .refine((value) => !/[\p{Cs}\uFFFD]/u.test(value), 'is not valid in its character encoding');

export const shortId = idOf(16);
export const longId = idOf(32);
export const amount = wholeNumber(1, MAX_AMOUNT);
export const transactionNo = z
  .string('must be a string of 20 digits')
  .regex(TRANSACTION_NO, 'must be 20 digits');

/** UTF-8, with or without a byte-order mark. An empty body is an absent one. */
export function parseJson(body: Uint8Array | undefined): unknown {
  try {
    return body?.length ? JSON.parse(utf8.decode(body)) : undefined;
  } catch {
    throw new Refusal('malformed', 'body is not valid JSON.');
  }
}

/** Checks a request body, or the one field that `name` names, and refuses with what is wrong. */
export function parse<T>(schema: z.ZodType<T>, input: unknown, name?: string): T {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 5).map((issue) => describeIssue(issue, name));
  throw new Refusal('malformed', `${problems.join('; ')}.`);
}

function describeIssue(issue: z.core.$ZodIssue, name = 'body'): string {
  if (issue.code === 'unrecognized_keys') {
    const field = [...issue.path, issue.keys[0]?.slice(0, 40)].join('.');
    return `${field} is not a field that can be set here`;
  }
  const field = issue.path.join('.') || name;
  if (issue.input === undefined) return `${field} is required`;
  if (issue.code === 'invalid_type' && issue.expected === 'object') {
    return `${field} must be a JSON object`;
  }
  return `${field} ${issue.message}`;
}

/** The same rule as `transactionNo`, without the schema's cost on every poll. */
export function parseTransactionNo(input: unknown): string {
  if (typeof input === 'string' && TRANSACTION_NO.test(input)) return input;
  return parse(transactionNo, input, 'transactionNo');
}
