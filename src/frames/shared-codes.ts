// A terminal may have one word for several of our codes. The rest of its reply tells which is meant.
import { RESPONSE_CODES, type Status } from '../model/states';
import type { Message, Operation, Values } from './profile';
import { isRefusalCode, SUCCESS } from './vocabulary';

const { DECLINED, EXPIRED, CANCELED, REVERSED, REFUNDED } = RESPONSE_CODES;
const ONCE_APPROVED = [SUCCESS, REVERSED, REFUNDED];
/** Of the operations that cannot succeed with just any payment's code. */
const SUCCESSES: Partial<Record<Operation, string[]>> = {
  echo: [SUCCESS],
  signOn: [SUCCESS],
  refund: [SUCCESS],
  confirm: [SUCCESS],
  cancel: [DECLINED, EXPIRED, CANCELED, REVERSED],
};

/** Those that the terminal's word may stand for, with the likeliest first. Never empty. */
export function possibleCodes({ operation, reply }: Message, values: Values): string[] {
  const given = String(values.responseCode);
  const words = reply.find(({ name }) => name === 'responseCode')?.words;
  const alike = [...(words?.keys() ?? [])].filter((code) => words!.get(code) === words!.get(given));
  if (alike.length < 2) return [given];

  const successes = alike.filter(
    (code) => !isRefusalCode(code) && (SUCCESSES[operation]?.includes(code) ?? true),
  );
  const refusals = alike.filter(isRefusalCode);
  // A refusal leaves these blank, and a payment never does.
  const signs = reply.filter(
    ({ role, name }) => role === 'value' && (name === 'transactionNo' || name === 'status'),
  );
  const hasPayment = !['echo', 'signOn', 'refund'].includes(operation);
  let possible = [...successes, ...refusals];
  if (hasPayment && signs.length > 0) {
    const isShown = signs.some(({ name }) => values[name] !== undefined);
    const fitting = isShown ? successes.filter((code) => fitsPayment(code, values)) : [];
    possible = fitting.length > 0 ? fitting : refusals;
  }
  return possible.length > 0 ? possible : alike;
}

function fitsPayment(code: string, { status, approvalNo }: Values): boolean {
  if (status !== undefined) return code === RESPONSE_CODES[status as Status];
  return approvalNo === undefined || ONCE_APPROVED.includes(code);
}
