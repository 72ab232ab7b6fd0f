import type { Metrics } from '../runtime/metrics';
import type { Connection } from './connection';

export const USAGE_INTERVAL_MS = 2000;

/** Redis's own figures, read in the background so that a scrape never waits for it. */
export class RedisUsage {
  /** Empty while Redis does not answer or forbids INFO, which leaves the metrics without samples. */
  private info = '';

  constructor(
    private readonly connection: Connection,
    metrics: Metrics,
  ) {
    metrics.durations('redis_call_duration', 'Redis calls, failed ones too.', [
      [{}, connection.durations],
    ]);
    metrics.gauge('redis_keys', 'Keys in all databases of the server.', [], () =>
      this.sum(/^db\d+:keys=(\d+)/gm),
    );
    metrics.gauge('redis_memory_used_bytes', "Redis's used_memory.", [], () =>
      this.sum(/^used_memory:(\d+)/gm),
    );
    metrics.gauge('redis_memory_max_bytes', "Redis's maxmemory; 0 for no limit.", [], () =>
      this.sum(/^maxmemory:(\d+)/gm),
    );
    metrics.counter('redis_evicted_keys_total', 'Keys evicted for lack of memory.', [], () =>
      this.sum(/^evicted_keys:(\d+)/gm),
    );
  }

  async read(): Promise<void> {
    this.info = await this.connection.info();
  }

  private sum(field: RegExp): number | [] {
    if (!this.info) return [];
    return [...this.info.matchAll(field)].reduce((total, [, value]) => total + Number(value), 0);
  }
}
