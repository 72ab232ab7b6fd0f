import type { Log } from '../runtime/log';
import type { Metrics } from '../runtime/metrics';
import { Pool, type PoolLimits } from './pool';

/** Separate pools, so that no kind of work can starve another, least of all approvals. */
// prettier-ignore
const POOLS = {
  payments:   { size: 10, maxQueued: 2000, acquireTimeoutMs: 1500, statementTimeoutMs: 2000, prepared: 'withPlans' },
  polls:      { size: 4,  maxQueued: 100,  acquireTimeoutMs: 1500, statementTimeoutMs: 1500, prepared: 'withPlans' },
  relay:      { size: 2,  maxQueued: 10,   acquireTimeoutMs: 1500, statementTimeoutMs: 1500 },
  directory:  { size: 1,  maxQueued: 10,   acquireTimeoutMs: 1500, statementTimeoutMs: 1500 },
  orders:     { size: 2,  maxQueued: 5000, acquireTimeoutMs: 3000, statementTimeoutMs: 1500 },
  background: { size: 3,  maxQueued: 1000, acquireTimeoutMs: 3000, statementTimeoutMs: 5000 },
  office:     { size: 4,  maxQueued: 500,  acquireTimeoutMs: 3000, statementTimeoutMs: 10_000 },
  reports:    { size: 4,  maxQueued: 2000, acquireTimeoutMs: 3000, statementTimeoutMs: 10_000, prepared: 'withoutPlans' },
} satisfies Record<string, PoolLimits>;

export const CONNECTIONS_PER_NODE = Object.values(POOLS).reduce((sum, { size }) => sum + size, 0);

/** The embedded database has one connection, so all work takes turns on it. */
const SINGLE = { size: 1, maxQueued: 2000, acquireTimeoutMs: 10_000, statementTimeoutMs: 10_000 };

export type Ledger = Record<keyof typeof POOLS, Pool>;

export interface Database {
  url: string;
  embedded: boolean;
}

const poolsOf = (ledger: Ledger) => [...new Set(Object.values(ledger))];

export function openLedger(database: Database, log: Log, metrics: Metrics): Ledger {
  const single = database.embedded ? new Pool(database.url, 'embedded', SINGLE, log) : undefined;
  const ledger = Object.fromEntries(
    Object.entries(POOLS).map(([name, limits]) => [
      name,
      single ?? new Pool(database.url, name, limits, log),
    ]),
  ) as Ledger;

  const each = (figure: 'statements' | 'refusals' | 'inUse' | 'queued') => () =>
    poolsOf(ledger).map((pool): [{ pool: string }, number] => [{ pool: pool.name }, pool[figure]]);
  metrics.counter('ledger_statements_total', 'Statements sent.', ['pool'], each('statements'));
  metrics.counter(
    'ledger_failures_total',
    'Work refused or timed out.',
    ['pool'],
    each('refusals'),
  );
  metrics.gauge('ledger_connections_in_use', 'Busy connections.', ['pool'], each('inUse'));
  metrics.gauge('ledger_waiting', 'Work waiting for a connection.', ['pool'], each('queued'));
  metrics.gauge('ledger_connections_max', "The pool's size.", ['pool'], () =>
    poolsOf(ledger).map((pool) => [{ pool: pool.name }, pool.limits.size]),
  );
  metrics.durations(
    'ledger_wait',
    'Waits for a connection.',
    poolsOf(ledger).map((pool) => [{ pool: pool.name }, pool.waits]),
  );
  return ledger;
}

export async function closeLedger(ledger: Ledger): Promise<void> {
  await Promise.all(poolsOf(ledger).map((pool) => pool.close()));
}
