// Standard Webhooks. Its library checks the time by this node's clock, which we do not trust.
import { createHmac, timingSafeEqual } from 'node:crypto';

export const TOLERANCE_SECONDS = 300;

export interface SignedMessage {
  id: string;
  timestamp: string;
  body: Buffer;
}

export function sign(secret: string, { id, timestamp, body }: SignedMessage): string {
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  const hmac = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body);
  return `v1,${hmac.digest('base64')}`;
}

/** `signatures` is the header's value: a sender that is rotating lists several. */
export function isSignedBy(secret: string, message: SignedMessage, signatures: string): boolean {
  const expected = Buffer.from(sign(secret, message));
  return signatures
    .split(' ')
    .map((signature) => Buffer.from(signature))
    .some((given) => given.length === expected.length && timingSafeEqual(given, expected));
}
