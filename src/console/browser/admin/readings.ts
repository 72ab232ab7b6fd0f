// Turns two scrapes of /metrics into what the charts show.

interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
}

export interface Scrape {
  atMs: number;
  samples: Sample[];
}

/** Null where there is nothing to say, such as the latency of no polls. */
export interface Reading {
  atMs: number;
  httpPolls: number;
  tcpPolls: number;
  hitPercent: number | null;
  medianMs: number | null;
  p99Ms: number | null;
  lagMs: number | null;
  breakerOpen: boolean;
  pools: { name: string; inUse: number; max: number; waiting: number }[];
}

export function parseMetrics(text: string): Sample[] {
  return [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = '', value]) => ({
    name: name!,
    labels: Object.fromEntries(
      [...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, label, content]) => [label!, content!]),
    ),
    value: Number(value),
  }));
}

const named = ({ samples }: Scrape, name: string) => samples.filter((each) => each.name === name);

function sum(scrape: Scrape, name: string, labels: Record<string, string> = {}): number {
  return named(scrape, name)
    .filter((sample) => Object.entries(labels).every(([key, text]) => sample.labels[key] === text))
    .reduce((total, { value }) => total + value, 0);
}

/** As Prometheus does it: a straight line within the bucket. Counts are cumulative. */
function quantile(share: number, buckets: { bound: number; count: number }[]): number | null {
  const rank = share * (buckets.at(-1)?.count ?? 0);
  if (rank === 0) return null;
  const index = buckets.findIndex(({ count }) => count >= rank);
  const below = buckets[index - 1] ?? { bound: 0, count: 0 };
  const { bound, count } = buckets[index]!;
  if (bound === Infinity) return below.bound;
  return below.bound + ((bound - below.bound) * (rank - below.count)) / (count - below.count);
}

/** Nothing if the scrapes are of different processes, whose counters cannot be compared. */
export function readingBetween(before: Scrape, now: Scrape): Reading | undefined {
  const rise = (name: string, labels?: Record<string, string>) =>
    sum(now, name, labels) - sum(before, name, labels);
  const polls = (labels?: Record<string, string>) => rise('tillgate_polls_total', labels);
  if (rise('process_start_time_seconds') !== 0 || polls() < 0) return undefined;

  const histogram = 'tillgate_poll_duration_seconds_bucket';
  const buckets = [...new Set(named(now, histogram).map(({ labels }) => labels.le!))].map((le) => ({
    bound: le === '+Inf' ? Infinity : Number(le) * 1000,
    count: rise(histogram, { le }),
  }));
  const seconds = (now.atMs - before.atMs) / 1000;
  const lagSeconds = named(now, 'tillgate_cache_lag_seconds')[0]?.value ?? NaN;

  return {
    atMs: now.atMs,
    httpPolls: polls({ protocol: 'http' }) / seconds,
    tcpPolls: polls({ protocol: 'tcp' }) / seconds,
    hitPercent: polls() > 0 ? (100 * polls({ source: 'cache' })) / polls() : null,
    medianMs: quantile(0.5, buckets),
    p99Ms: quantile(0.99, buckets),
    lagMs: Number.isFinite(lagSeconds) ? lagSeconds * 1000 : null,
    breakerOpen: sum(now, 'tillgate_cache_breaker_open') > 0,
    pools: named(now, 'tillgate_ledger_connections_in_use').map(({ labels, value }) => ({
      name: labels.pool!,
      inUse: value,
      max: sum(now, 'tillgate_ledger_connections_max', labels),
      waiting: sum(now, 'tillgate_ledger_waiting', labels),
    })),
  };
}
