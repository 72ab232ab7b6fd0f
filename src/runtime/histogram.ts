/** Upper bounds, from a cache hit on an idle node to a ledger time-out. */
export const BOUNDS_MS = [0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 1000, 2500, Infinity];

/** Durations in plain numbers. The Prometheus client's own histogram costs too much for each poll. */
export class Histogram {
  readonly counts = new Float64Array(BOUNDS_MS.length);
  sumMs = 0;

  observe(durationMs: number): void {
    let bucket = 0;
    while (durationMs > BOUNDS_MS[bucket]!) bucket++;
    this.counts[bucket]! += 1;
    this.sumMs += durationMs;
  }
}
