import { createHistogram } from 'node:perf_hooks';
import type { Exchange } from './fleet';
import { type Answer, succeeded } from './link';

/** The chart has at most this many rows, however long the run. */
const MAX_PERIODS = 20;

interface Figures {
  requests: number;
  failures: number;
  p50Ms: number;
  p95Ms: number;
  p99Ms: number;
  maxMs: number;
}

/** Latencies to three digits, in fixed memory. A failure's time counts too. */
class Latencies {
  private readonly microseconds = createHistogram({ highest: 3_600_000_000 });
  private failures = 0;

  add(durationMs: number, failed: boolean): void {
    this.microseconds.record(Math.max(1, Math.round(durationMs * 1000)));
    if (failed) this.failures++;
  }

  get figures(): Figures {
    const { microseconds, failures } = this;
    const at = (percentile: number) => microseconds.percentile(percentile) / 1000;
    const requests = microseconds.count;
    return { requests, failures, p50Ms: at(50), p95Ms: at(95), p99Ms: at(99), maxMs: at(100) };
  }
}

export type Readings = Meter['readings'];

/** Sums up a run that begins now. */
export class Meter {
  private readonly startMs = performance.now();
  private readonly periodSeconds: number;
  private readonly periods: Latencies[];
  private readonly operations = new Map([['lookUp', new Latencies()]]);
  private readonly lateness = new Latencies();
  private readonly failureCodes: Record<string, number> = {};

  constructor(seconds: number) {
    this.periodSeconds = Math.ceil(seconds / MAX_PERIODS);
    const length = Math.ceil(seconds / this.periodSeconds);
    this.periods = Array.from({ length }, () => new Latencies());
  }

  observe({ request, answer, dueAtMs, sentAtMs, answeredAtMs }: Exchange): void {
    const durationMs = answeredAtMs - dueAtMs;
    this.add(request.operation, answer, durationMs);
    if (request.operation !== 'lookUp') return;
    const period = Math.floor((dueAtMs - this.startMs) / 1000 / this.periodSeconds);
    (this.periods[period] ?? this.periods.at(-1)!).add(durationMs, !succeeded(answer));
    this.lateness.add(sentAtMs - dueAtMs, false);
  }

  add(operation: string, answer: Answer, durationMs: number): void {
    let latencies = this.operations.get(operation);
    if (!latencies) this.operations.set(operation, (latencies = new Latencies()));
    const failed = !succeeded(answer);
    latencies.add(durationMs, failed);
    if (failed) this.failureCodes[answer.code] = (this.failureCodes[answer.code] ?? 0) + 1;
  }

  get readings() {
    return {
      operations: Object.fromEntries(
        [...this.operations].map(([name, { figures }]) => [name, figures]),
      ),
      failureCodes: this.failureCodes,
      /** How long after their time the fleet itself sent polls. It is part of their latency. */
      latenessP95Ms: this.lateness.figures.p95Ms,
      periods: this.periods.map(({ figures }, index) => {
        return { second: index * this.periodSeconds, ...figures };
      }),
    };
  }
}
