/** A reason that a command cannot run, shown as one line with exit status 2. */
export class StartFailure extends Error {}

/** Only the message: drivers hang connection settings and bound values on their errors. */
export function reasonOf(error: unknown): string {
  // A host name with several addresses fails with one error for each, and no message.
  if (error instanceof AggregateError && !error.message) return reasonOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  // An error whose message is for callers may keep the operator's reason as its cause.
  return typeof error.cause === 'string' ? error.cause : error.message;
}
