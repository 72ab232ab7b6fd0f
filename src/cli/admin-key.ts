import { StartFailure } from '../runtime/failure';

/** Not an option, since other users of the machine can read a command line. */
export function givenAdminKey(): string | undefined {
  // While keys are being rotated there are two, and either will do.
  const key = process.env.TILLGATE_ADMIN_KEY?.split(',')[0]!.trim();
  if (!key) return undefined;
  // Otherwise fetch would refuse it, with an error that quotes it.
  if (!/^[!-~]+$/.test(key)) throw new StartFailure('TILLGATE_ADMIN_KEY must be ASCII, no spaces.');
  return key;
}
