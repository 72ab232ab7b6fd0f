import { hash, randomBytes } from 'node:crypto';
import type { EntryKind } from '../model/directory';

export const MAX_KEY_LENGTH = 64;

/** Keys are 192 random bits, so a fast hash is as safe as a slow one. */
export const hashKey = (key: string) => hash('sha256', key, 'base64');

export const randomKey = (prefix: string) => `${prefix}_${randomBytes(24).toString('hex')}`;

/** What is shown once, and what the ledger keeps. Signing needs a channel's secret itself. */
export function newKey(kind: EntryKind): { shown: string; stored: string } {
  if (kind === 'channels') {
    const secret = `whsec_${randomBytes(32).toString('base64')}`;
    return { shown: secret, stored: secret };
  }
  const key = randomKey(kind === 'merchants' ? 'tgm' : 'tgt');
  return { shown: key, stored: hashKey(key) };
}
