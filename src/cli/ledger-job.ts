import { LedgerUnavailable, Pool } from '../ledger/pool';
import { requireMigrated } from '../ledger/schema';
import { StartFailure } from '../runtime/failure';
import { Log } from '../runtime/log';

interface Job {
  url: string;
  /** Of its connection, as PostgreSQL shows it. */
  name: string;
  statementTimeoutMs: number;
  /** What to do if the database stops answering. */
  advice: string;
}

/** Runs a command's work on one connection to a migrated ledger. */
export async function onLedger<T>(job: Job, work: (pool: Pool) => Promise<T>): Promise<T> {
  const { url, name, statementTimeoutMs, advice } = job;
  await requireMigrated(url);
  const limits = { size: 1, maxQueued: 1, acquireTimeoutMs: 5000, statementTimeoutMs };
  const pool = new Pool(url, name, limits, new Log('error'));
  try {
    return await work(pool);
  } catch (error) {
    if (!(error instanceof LedgerUnavailable)) throw error;
    throw new StartFailure(`The database did not answer (${error.reason}). ${advice}`);
  } finally {
    await pool.close();
  }
}
