import { KEY_GRACE_MS } from '../cache/formats';
import { CONNECTIONS_PER_NODE } from '../ledger/ledger';
import {
  type Demand,
  type Estimate,
  MAXMEMORY_FACTOR,
  MAXMEMORY_STEP_MB,
  MB,
  PLANNED_LOAD,
} from './estimate';
import { MEASURED } from './measured';

const number = (value: number) => value.toLocaleString('en-US', { maximumFractionDigits: 2 });

function size(bytes: number): string {
  const units = ['KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 1), units.length);
  return `${(bytes / 1024 ** power).toFixed(1)} ${units[power - 1]}`;
}

/** The first and last columns are words; those between are figures. */
function columns(rows: string[][]): string[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]!.length));
  const pad = (cell: string, column: number, row: string[]) =>
    column === 0 || column === row.length - 1
      ? cell.padEnd(widthOf(column))
      : cell.padStart(widthOf(column));
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

function calculated(demand: Demand, cases: Record<string, Estimate>): string[] {
  const row = (title: string, show: (estimate: Estimate) => string, how: string) => [
    title,
    ...Object.values(cases).map(show),
    how,
  ];
  const keySeconds = demand.ttlSeconds + KEY_GRACE_MS / 1000;
  const busy = `${100 * PLANNED_LOAD}% busy`;
  return columns([
    ['Calculated', ...Object.keys(cases), ''],
    row('  Polls a payment', (one) => number(one.pollsPerPayment), ''),
    row('  Polls a second', (one) => number(one.pollsPerSecond), ''),
    row('  Redis keys', (one) => number(one.redisKeys), `each lives ${keySeconds} s`),
    row('  Redis memory', (one) => size(one.redisBytes), ''),
    row(
      '  Safe maxmemory',
      (one) => `${one.maxmemoryBytes / MB}mb`,
      `${MAXMEMORY_FACTOR} x, in steps of ${MAXMEMORY_STEP_MB}mb`,
    ),
    row('  Nodes', (one) => number(one.nodes), `a core each, ${busy}, and a spare`),
    row(
      '  Database connections',
      (one) => number(one.databaseConnections),
      `up to ${CONNECTIONS_PER_NODE} a node`,
    ),
    row('  Database cores', (one) => number(one.databaseCores), `${busy}, with Redis up`),
    row(
      '  Database growth a day',
      (one) => size(one.dailyGrowthBytes),
      `${number(demand.paymentsPerDay)} payments`,
    ),
  ]);
}

function measured({ protocol }: Demand): string[] {
  const pollRate = MEASURED.pollsPerCoreSecond[protocol];
  return columns([
    [`  Polls a second on a node's core`, number(pollRate), protocol.toUpperCase()],
    ["  Payments a second on a node's core", number(MEASURED.paymentsPerNodeCoreSecond), ''],
    ['  Payments a second on a database core', number(MEASURED.paymentsPerLedgerCoreSecond), ''],
    ['  Redis bytes a key', number(MEASURED.redisBytesPerKey), ''],
    ['  Database bytes a payment', number(MEASURED.ledgerBytesPerPayment), 'with indexes'],
  ]);
}

export function report(demand: Demand, cases: Record<string, Estimate>): string {
  return [
    `For a peak of ${number(demand.paymentsPerSecond)} payments a second:`,
    '',
    ...calculated(demand, cases),
    '',
    'Measured, on the two-core machine of docs/performance.md',
    ...measured(demand),
    '',
    'The calculation scales those figures in a straight line, which is untried beyond',
    'that machine. Check your own installation with "tillgate load".',
  ].join('\n');
}
