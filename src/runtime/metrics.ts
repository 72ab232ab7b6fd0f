import { collectDefaultMetrics, Counter, Gauge, type Metric, Registry } from 'prom-client';
import { watchEventLoop } from './event-loop';
import { BOUNDS_MS, type Histogram } from './histogram';

type Labels = Record<string, string>;
export type Reading = [Labels, number];
/** An empty list is a figure that is not known now, which is not the same as 0. */
type Readings = number | Reading[];

/** Gauges of the Prometheus client that are named like counters, which promtool refuses. */
const MISNAMED = ['handles', 'requests', 'resources'].map((kind) => `nodejs_active_${kind}_total`);

/** Parts keep plain numbers, which cost nothing on the poll path; these are read at each scrape. */
export class Metrics {
  readonly registry = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    for (const name of MISNAMED) this.registry.removeSingleMetric(name);
    const delays = watchEventLoop();
    this.durations('event_loop_delay', 'How late a 50 ms timer fires.', [[{}, delays]]);
  }

  counter(name: string, help: string, labelNames: string[], read: () => Readings): void {
    new Counter({
      ...this.describe(name, help, labelNames),
      collect() {
        empty(this, labelNames);
        for (const [labels, value] of listOf(read())) this.inc(labels, value);
      },
    });
  }

  gauge(name: string, help: string, labelNames: string[], read: () => Readings): void {
    new Gauge({
      ...this.describe(name, help, labelNames),
      collect() {
        empty(this, labelNames);
        for (const [labels, value] of listOf(read())) this.set(labels, value);
      },
    });
  }

  durations(name: string, help: string, series: [Labels, Histogram][]): void {
    const description = { name: `tillgate_${name}_seconds`, help, type: 'histogram' };
    const samplesOf = (labels: Labels, { counts, sumMs }: Histogram) => {
      const sample = (suffix: string, value: number, more?: Labels) => {
        return { metricName: description.name + suffix, labels: { ...labels, ...more }, value };
      };
      let count = 0;
      const buckets = BOUNDS_MS.map((boundMs, index) => {
        const le = boundMs === Infinity ? '+Inf' : String(boundMs / 1000);
        return sample('_bucket', (count += counts[index]!), { le });
      });
      return [...buckets, sample('_sum', sumMs / 1000), sample('_count', count)];
    };
    const get = () => ({
      ...description,
      values: series.flatMap(([labels, histogram]) => samplesOf(labels, histogram)),
    });
    this.registry.registerMetric({ ...description, get } as unknown as Metric);
  }

  private describe(name: string, help: string, labelNames: string[]) {
    return { name: `tillgate_${name}`, help, labelNames, registers: [this.registry] };
  }
}

function empty(metric: Counter | Gauge, labelNames: string[]): void {
  metric.reset();
  // A reset leaves a metric without labels at 0.
  if (labelNames.length === 0) metric.remove({});
}

const listOf = (readings: Readings): Reading[] =>
  typeof readings === 'number' ? [[{}, readings]] : readings;
