export const RESPONSE_CODES = {
  PENDING: '1000',
  APPROVED: '0000',
  DECLINED: '2001',
  EXPIRED: '2002',
  CANCELED: '2003',
  REVERSED: '2004',
  REFUNDED: '2005',
} as const;

export type Status = keyof typeof RESPONSE_CODES;

/** In the order in which a payment passes them. */
export const STAGES = [
  'ISSUED',
  'SCANNED',
  'AUTHORIZING',
  'APPROVED',
  'CONFIRMED',
  'CLOSED',
] as const;
export type Stage = (typeof STAGES)[number];

export interface Transition {
  from: Status;
  /** Any stage of that status, if absent. */
  fromStages?: readonly Stage[];
  status: Status;
  /** Unchanged, if absent. */
  stage?: Stage;
}

/** The state machine. The funnel makes these moves and no others. */
// prettier-ignore
export const TRANSITIONS = {
  scan:         { from: 'PENDING',  status: 'PENDING',  stage: 'SCANNED',     fromStages: ['ISSUED'] },
  authorize:    { from: 'PENDING',  status: 'PENDING',  stage: 'AUTHORIZING', fromStages: ['ISSUED', 'SCANNED'] },
  approve:      { from: 'PENDING',  status: 'APPROVED', stage: 'APPROVED' },
  decline:      { from: 'PENDING',  status: 'DECLINED', stage: 'CLOSED' },
  expire:       { from: 'PENDING',  status: 'EXPIRED',  stage: 'CLOSED' },
  cancel:       { from: 'PENDING',  status: 'CANCELED', stage: 'CLOSED' },
  reverseEarly: { from: 'PENDING',  status: 'REVERSED', stage: 'CLOSED' },
  confirm:      { from: 'APPROVED', status: 'APPROVED', stage: 'CONFIRMED',   fromStages: ['APPROVED'] },
  netCancel:    { from: 'APPROVED', status: 'REVERSED', stage: 'CLOSED',      fromStages: ['APPROVED'] },
  reverse:      { from: 'APPROVED', status: 'REVERSED', stage: 'CLOSED' },
  refundPart:   { from: 'APPROVED', status: 'APPROVED' },
  refundRest:   { from: 'APPROVED', status: 'REFUNDED', stage: 'CLOSED' },
} as const satisfies Record<string, Transition>;

export type Move = keyof typeof TRANSITIONS;
