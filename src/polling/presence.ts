/** Over TCP, a client that has hung up looks like one that has only finished sending. */
export type Presence = 'here' | 'perhaps' | 'gone';

/** Shorter than any till's time-out. */
const PROMPT_MS = 1000;

/** In doubt it has not: better to show the merchant one approval too many to check. */
export const hasHeard = (presence: Presence, waitedMs: number) =>
  presence === 'here' || (presence === 'perhaps' && waitedMs < PROMPT_MS);
