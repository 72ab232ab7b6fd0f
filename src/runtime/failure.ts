/** A reason that a command cannot run, shown as one line with exit status 2. */
export class StartFailure extends Error {}

/** Only the message: drivers hang connection settings and bound values on their errors. */
export function reasonOf(error: unknown): string {
  // A host name with several addresses fails with one error for each, and no message.
  if (error instanceof AggregateError && !error.message) return reasonOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
