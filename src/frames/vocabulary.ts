// The values that a frame can carry, by the names that a profile uses for them.
import { REFUSALS, type RefusalKind } from '../model/refusal';
import { RESPONSE_CODES, STAGES } from '../model/states';
import type { Operation, Values } from './profile';

/** The most characters that each value has. */
export const LONGEST = new Map([
  ['posId', 16],
  ['key', 64],
  ['transactionNo', 20],
  ['orderNo', 32],
  ['refundNo', 32],
  ['approvalNo', 32],
  ['channel', 16],
  ['currency', 3],
  ['amount', 12],
  ['refundedAmount', 12],
  ['statusVersion', 4],
  ['qr', 170],
]);

export const NUMBERS = ['amount', 'refundedAmount', 'statusVersion', 'after', 'wait'];
export const TIMES = ['createdAt', 'approvedAt', 'expiresAt', 'now'];

const refusalCodes = Object.values(REFUSALS)
  .filter((refusal) => refusal !== REFUSALS.notFound)
  .map(({ responseCode }) => responseCode);

/** The values that are one of a few words. */
export const CHOICES = new Map<string, string[]>([
  ['status', Object.keys(RESPONSE_CODES)],
  ['stage', [...STAGES]],
  ['state', ['PENDING', 'SUCCEEDED', 'FAILED']],
  ['responseCode', [...new Set([...Object.values(RESPONSE_CODES), ...refusalCodes])]],
]);

export const SUCCESS = '0000';
export const isRefusalCode = (code: string) => (refusalCodes as string[]).includes(code);

export const isRefusal = ({ responseCode }: Values, ...kinds: RefusalKind[]) =>
  kinds.some((kind) => REFUSALS[kind].responseCode === responseCode);

export const saysTryAgain = (values: Values) => isRefusal(values, 'tooMany', 'tryAgain');

export const hasSucceeded = ({ responseCode }: Values) => !isRefusalCode(String(responseCode));

/** Of a reply as it was read, whose profile may have left out its status. */
export const isPending = ({ responseCode, status }: Values) =>
  responseCode === RESPONSE_CODES.PENDING || (responseCode === SUCCESS && status === 'PENDING');

export const isPaid = ({ responseCode, status = 'APPROVED' }: Values) =>
  responseCode === SUCCESS && status === 'APPROVED';

export function meaningOf({ responseCode, status, transactionNo }: Values): string {
  const refusal = Object.values(REFUSALS).find((one) => one.responseCode === responseCode);
  if (refusal) return refusal.title;
  if (responseCode === SUCCESS && !transactionNo && !status) return 'Done';
  const [byCode] = Object.entries(RESPONSE_CODES).find(([, code]) => code === responseCode) ?? [];
  return String(status ?? byCode ?? 'A code that the profile does not have');
}

/** Text, even where a profile calls it a number: leading zeros and all 20 digits count. */
export const isIdentifier = (name: string) =>
  name === 'type' || CHOICES.has(name) || (LONGEST.has(name) && !NUMBERS.includes(name));

/** What each operation's request must hold: one name from each list. */
export const NEEDS: Record<Operation, string[][]> = {
  echo: [],
  signOn: [['posId'], ['key']],
  create: [['posId'], ['orderNo'], ['amount']],
  lookUp: [['posId'], ['transactionNo']],
  lookUpOrder: [['posId'], ['orderNo']],
  wait: [['posId'], ['transactionNo'], ['after'], ['wait']],
  confirm: [['posId'], ['transactionNo']],
  cancel: [['posId'], ['transactionNo', 'orderNo']],
  refund: [['posId'], ['transactionNo'], ['refundNo'], ['amount']],
};

// prettier-ignore
export const REPLY_VALUES = [
  'type', 'responseCode', 'now',
  'transactionNo', 'posId', 'orderNo', 'status', 'stage', 'statusVersion', 'amount', 'refundedAmount',
  'currency', 'channel', 'approvalNo', 'createdAt', 'approvedAt', 'expiresAt',
  'qr', 'refundNo', 'state',
];
