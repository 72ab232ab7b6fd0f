import type { Value, Values } from '../frames/profile';
import { hasSucceeded, isRefusal } from '../frames/vocabulary';
import { transactionNo as transactionNoField } from '../model/fields';
import type { Payment } from './payments';
import type { Exchange } from './script';

/** Well formed, and from a day on which no gateway ran. */
const NEVER_ISSUED = '00000000000000000000';
const MAX_WAIT_SECONDS = 60;

const hasOurForm = (number: unknown): number is string =>
  transactionNoField.safeParse(number).success;

/** The new gateway's transaction number for each recorded one. One number never stands for two. */
export class Numbers {
  private readonly replayed = new Map<Payment, string>();
  private readonly taken = new Set<string>();

  of(payment: Payment | undefined): string | undefined {
    return payment && this.replayed.get(payment);
  }

  learn(payment: Payment, transactionNo: unknown): void {
    if (!hasOurForm(transactionNo)) return;
    if (this.replayed.has(payment) || this.taken.has(transactionNo)) return;
    this.replayed.set(payment, transactionNo);
    this.taken.add(transactionNo);
  }
}

/** What the target calls the things that a request names. Absent ones are sent as recorded. */
export interface Names {
  posId?: string;
  key?: string;
  transactionNo?: string;
  orderNo?: string;
}

/** The values in which the request to send differs from the recorded one. */
export function changesTo({ asked, answered, operation }: Exchange, names: Names): Values {
  const wanted: Values = { ...names };
  // A refused sign-on goes out with its key masked, and is refused again.
  if (!hasSucceeded(answered)) wanted.key = undefined;
  // Another gateway's unknown number may not have our form, and would be refused for that instead.
  if (isRefusal(answered, 'noPayment') && !hasOurForm(asked.transactionNo)) {
    wanted.transactionNo ??= NEVER_ISSUED;
  }
  // A wait that ran out would take as long again, to give the same answer.
  const wasReleased = Number(answered.statusVersion) > Number(asked.after);
  if (operation === 'wait' && !wasReleased && Number(asked.wait) <= MAX_WAIT_SECONDS) {
    wanted.wait = 0;
  }

  const differs = ([name, value]: [string, unknown]) =>
    value !== undefined && asked[name] !== undefined && value !== asked[name];
  return Object.fromEntries(Object.entries(wanted).filter(differs));
}

export type Substitutes = Map<string, { recorded: Value; replayed: Value }>;

/** The values that replay has changed on purpose, and that a reply may show. */
export function substitutesIn(exchange: Exchange, payment: Payment | undefined, names: Names) {
  const known: Values = { transactionNo: payment?.transactionNo, orderNo: payment?.orderNo };
  const substitutes: Substitutes = new Map();
  for (const [name, replayed] of Object.entries({ ...names, ...changesTo(exchange, names) })) {
    const recorded = exchange.asked[name] ?? known[name];
    if (replayed === undefined || replayed === recorded || name === 'key') continue;
    substitutes.set(name, { recorded, replayed });
  }
  return substitutes;
}
