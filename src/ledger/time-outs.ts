import { StartFailure } from '../runtime/failure';
import { LedgerUnavailable, type Session } from './pool';

const TIME_OUTS = ['statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout'];
const ADVICE = 'See "PgBouncer" in docs/deployment.md.';

/**
 * A pooler refuses the time-outs that a pool asks for, or drops them without a word. With none, a
 * node that froze inside a transaction would keep its payments locked for good.
 */
export async function requireTimeOuts(session: Session): Promise<void> {
  const missing = await session
    .query<{ name: string }>(
      "SELECT name FROM pg_settings WHERE name = ANY(:names) AND setting = '0' ORDER BY name",
      { names: TIME_OUTS },
    )
    .catch((error: unknown) => {
      if (error instanceof LedgerUnavailable && error.reason.includes('startup parameter')) {
        throw new StartFailure(`A pooler refused the connection (${error.reason}). ${ADVICE}`);
      }
      throw error;
    });
  if (missing.length === 0) return;
  const names = missing.map(({ name }) => name).join(', ');
  throw new StartFailure(`A pooler has left the database's sessions without ${names}. ${ADVICE}`);
}
