import type { Result } from './load-test';

const BAR_WIDTH = 40;
const TITLES: Record<string, string> = { lookUp: 'poll', confirm: 'FINAL' };

const count = (value: number) => value.toLocaleString('en');
const time = (valueMs: number) => valueMs.toFixed(valueMs < 100 ? 1 : 0);
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
const row = (title: string, cells: string[]) =>
  title.padEnd(8) + cells.map((cell) => cell.padStart(11)).join('');

/** Why the run does not pass; empty if it does. */
export function shortfallsOf(result: Result, maxP95Ms: number): string[] {
  const failures = Object.entries(result.failureCodes).map(([code, n]) => `${count(n)} × ${code}`);
  const { p95Ms } = result.operations.lookUp!;
  return [
    failures.length > 0 && `Requests failed: ${failures.join(', ')}.`,
    '4290' in result.failureCodes && '4290 is the rate limit for a terminal: use more --terminals.',
    p95Ms > maxP95Ms && `The polls' p95 is ${time(p95Ms)} ms, over ${maxP95Ms} ms.`,
    wrongSource(result),
  ].filter((shortfall) => typeof shortfall === 'string');
}

/** A run proves nothing unless its polls went where the scenario means them to. */
function wrongSource({ scenario, cacheShare, redisFailures }: Result): string | undefined {
  if (scenario === 'sales') return undefined;
  if (cacheShare === null) return 'The node at --admin reported no polls.';
  const found = `Redis answered ${percent(cacheShare)} of the polls`;
  if (scenario === 'hit' && cacheShare < 0.95) return `${found}, under 95%. Is it set and up?`;
  if (scenario === 'miss' && cacheShare > 0.05) return `${found}, over 5%.`;
  if (scenario === 'outage' && (redisFailures === 0 || cacheShare > 0.9)) {
    return `${found}, and failed ${count(redisFailures)} times: that is no outage.`;
  }
  return undefined;
}

export function describe(result: Result, protocol: string, shortfalls: string[]): string {
  const { scenario, rate, seconds, terminals, operations, cacheShare, latenessP95Ms } = result;
  return [
    `${scenario} over ${protocol}: ${count(rate)} polls a second for ${seconds} s, ` +
      `from ${count(terminals)} terminals`,
    '',
    row('', ['requests', 'failed', 'p50 ms', 'p95 ms', 'p99 ms', 'max ms']),
    ...Object.entries(operations).map(([name, { requests, failures, ...times }]) =>
      row(TITLES[name] ?? name, [
        count(requests),
        count(failures),
        ...Object.values(times).map(time),
      ]),
    ),
    '',
    "Polls' p95 in ms",
    ...chartOf(result),
    '',
    ...(cacheShare === null ? [] : [`Redis answered ${percent(cacheShare)} of the node's polls.`]),
    `This program sent polls up to ${time(latenessP95Ms)} ms late (p95), which the times include.`,
    ...(shortfalls.length === 0 ? ['Passed.'] : ['Failed.', ...shortfalls]),
  ].join('\n');
}

function chartOf({ periods }: Result): string[] {
  const highestMs = Math.max(...periods.map(({ p95Ms }) => p95Ms));
  return periods.map(({ second, p95Ms, failures }) => {
    const bar = '█'.repeat(Math.ceil((BAR_WIDTH * p95Ms) / highestMs));
    const failed = failures > 0 ? `, ${count(failures)} failed` : '';
    return `${String(second).padStart(5)} s ${bar} ${time(p95Ms)}${failed}`;
  });
}
