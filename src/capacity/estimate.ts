import { KEY_GRACE_MS } from '../cache/formats';
import { CONNECTIONS_PER_NODE } from '../ledger/ledger';
import { MEASURED } from './measured';

/** Nodes and PostgreSQL are sized to be this busy at the peak. */
export const PLANNED_LOAD = 0.5;
/** Room for longer ids, cached lists, replication buffers and a peak above the plan. */
export const MAXMEMORY_FACTOR = 2;
export const MAXMEMORY_STEP_MB = 64;
export const MB = 2 ** 20;

export interface Demand {
  paymentsPerSecond: number;
  paymentsPerDay: number;
  ttlSeconds: number;
  protocol: 'http' | 'tcp';
}

export type Estimate = ReturnType<typeof estimate>;

export function estimate(demand: Demand, pollsPerPayment: number) {
  const { paymentsPerSecond, paymentsPerDay, ttlSeconds, protocol } = demand;
  const pollsPerSecond = paymentsPerSecond * pollsPerPayment;

  // A key outlives the payment's result, and polls neither add keys nor extend them.
  const redisKeys = Math.ceil(paymentsPerSecond * (ttlSeconds + KEY_GRACE_MS / 1000));
  const redisBytes = MEASURED.redisEmptyBytes + redisKeys * MEASURED.redisBytesPerKey;
  const maxmemoryStep = MAXMEMORY_STEP_MB * MB;

  const nodeCores =
    pollsPerSecond / MEASURED.pollsPerCoreSecond[protocol] +
    paymentsPerSecond / MEASURED.paymentsPerNodeCoreSecond;
  // The spare stands in for a node that has failed or is being upgraded.
  const nodes = Math.ceil(nodeCores / PLANNED_LOAD) + 1;

  return {
    pollsPerPayment,
    pollsPerSecond,
    redisKeys,
    redisBytes,
    maxmemoryBytes: Math.ceil((MAXMEMORY_FACTOR * redisBytes) / maxmemoryStep) * maxmemoryStep,
    nodes,
    databaseConnections: nodes * CONNECTIONS_PER_NODE,
    databaseCores: Math.ceil(
      paymentsPerSecond / MEASURED.paymentsPerLedgerCoreSecond / PLANNED_LOAD,
    ),
    // A payment's poll count is one row, however often it is polled.
    dailyGrowthBytes: paymentsPerDay * MEASURED.ledgerBytesPerPayment,
  };
}
