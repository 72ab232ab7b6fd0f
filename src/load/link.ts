import { reasonOf } from '../runtime/failure';

/** A simulated terminal's request, in the same words for both protocols. */
export type Request =
  | { operation: 'create'; orderNo: string; amount: number }
  | { operation: 'lookUp' | 'confirm' | 'cancel'; transactionNo: string }
  | { operation: 'lookUpOrder' | 'cancel'; orderNo: string }
  | { operation: 'wait'; transactionNo: string; after: number; wait: number }
  | { operation: 'refund'; transactionNo: string; refundNo: string; amount: number };

export interface Answer {
  /** The gateway's response code, or else what came instead of one. */
  code: string;
  /** Those of the payment or the refund, if the answer shows one. */
  fields: Record<string, unknown>;
  /** Why none came. */
  cause?: string;
}

export interface Credentials {
  posId: string;
  key: string;
}

/** A way to one gateway over one protocol. It reconnects by itself, and never rejects. */
export interface Link {
  send(terminal: Credentials, request: Request): Promise<Answer>;
  close(): void;
}

export const NO_ANSWER: Answer = { code: 'no answer', fields: {} };
export const noAnswer = (error: unknown): Answer => ({ ...NO_ANSWER, cause: reasonOf(error) });

/** Beyond the time for which a wait asks to be held. */
export const PATIENCE_MS = 10_000;

/** Codes below 4000 are a payment's status. */
export const succeeded = ({ code }: Answer) => code < '4000';

export const isWorthRepeating = ({ code }: Answer) => code === NO_ANSWER.code || code === '5030';
