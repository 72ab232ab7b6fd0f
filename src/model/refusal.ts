import type { Payment } from './payment';

export const REFUSALS = {
  malformed: { responseCode: '4000', status: 400, title: 'Malformed request' },
  tooLarge: { responseCode: '4000', status: 413, title: 'Request too large' },
  unauthenticated: { responseCode: '4010', status: 401, title: 'Not authenticated' },
  notFound: { responseCode: '4040', status: 404, title: 'Not found' },
  noTerminal: { responseCode: '4041', status: 404, title: 'No such terminal' },
  noPayment: { responseCode: '4042', status: 404, title: 'No such payment' },
  wrongState: { responseCode: '4090', status: 409, title: 'Not allowed in this state' },
  reused: { responseCode: '4091', status: 409, title: 'Already in use' },
  overRefund: { responseCode: '4092', status: 409, title: 'Refund exceeds what is left' },
  tooMany: { responseCode: '4290', status: 429, title: 'Too many requests' },
  tryAgain: { responseCode: '5030', status: 503, title: 'Try again' },
} as const;

export type RefusalKind = keyof typeof REFUSALS;

/** An error that the caller is meant to see. Its message never holds a secret. */
export class Refusal extends Error {
  constructor(
    readonly kind: RefusalKind,
    detail: string,
    readonly payment?: Payment,
  ) {
    super(detail);
  }

  get responseCode(): string {
    return REFUSALS[this.kind].responseCode;
  }
}

/** The same words whether the payment is missing or someone else's. */
export const noSuchPayment = () => new Refusal('noPayment', 'There is no such payment.');

export const tryAgain = () =>
  new Refusal('tryAgain', 'The gateway cannot answer just now. The request is safe to repeat.');
