import { type Bindings, LedgerUnavailable, type Session } from '../ledger/pool';
import { Refusal } from '../model/refusal';
import { Quota } from '../runtime/quota';
import { Turns } from '../runtime/turns';

/** Half of the pool, so that one merchant's slow questions leave room for everyone else's. */
const MAX_RUNNING = 2;
const MAX_WAIT_MS = 10_000;
/** At closing time, each till of the largest shop may ask for its totals at once. */
const MAX_WAITING = 2000;

const TOO_SLOW = 'The question took too long. Ask for fewer days, or try again.';

/** Shares the reports' connections fairly between those who ask. */
export class ReportSessions {
  private readonly turns = new Turns(MAX_WAIT_MS, MAX_RUNNING);
  private readonly quota = new Quota(MAX_WAITING, `${MAX_WAITING} questions are waiting already.`);

  constructor(private readonly pool: Session) {}

  of(asker: string): Session {
    return { query: (sql, bindings) => this.query(asker, sql, bindings) };
  }

  private async query<Row>(asker: string, sql: string, bindings?: Bindings): Promise<Row[]> {
    const release = this.quota.claim(asker);
    return this.turns
      .take(asker, () => this.pool.query<Row>(sql, bindings))
      .catch(explainTimeOut)
      .finally(release);
  }
}

function explainTimeOut(error: unknown): never {
  const timedOut = error instanceof LedgerUnavailable && /statement timeout/.test(error.reason);
  throw timedOut ? new Refusal('tryAgain', TOO_SLOW) : error;
}
