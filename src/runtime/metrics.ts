import { collectDefaultMetrics, Counter, Gauge, type Metric, Registry } from 'prom-client';
import { BOUNDS_MS, type Histogram } from './histogram';

type Labels = Record<string, string>;
type Readings = number | [Labels, number][];

/** Parts keep plain numbers, which cost nothing on the poll path; these are read at each scrape. */
export class Metrics {
  readonly registry = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  counter(name: string, help: string, labelNames: string[], read: () => Readings): void {
    new Counter({
      ...this.describe(name, help, labelNames),
      collect() {
        this.reset();
        for (const [labels, value] of listOf(read())) this.inc(labels, value);
      },
    });
  }

  gauge(name: string, help: string, labelNames: string[], read: () => Readings): void {
    new Gauge({
      ...this.describe(name, help, labelNames),
      collect() {
        this.reset();
        for (const [labels, value] of listOf(read())) this.set(labels, value);
      },
    });
  }

  /** One series for each key of `histograms`, which is the value of `labelName`. */
  durations(name: string, help: string, labelName: string, histograms: Record<string, Histogram>) {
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
      values: Object.entries(histograms).flatMap(([label, histogram]) =>
        samplesOf({ [labelName]: label }, histogram),
      ),
    });
    this.registry.registerMetric({ ...description, get } as unknown as Metric);
  }

  private describe(name: string, help: string, labelNames: string[]) {
    return { name: `tillgate_${name}`, help, labelNames, registers: [this.registry] };
  }
}

const listOf = (readings: Readings): [Labels, number][] =>
  typeof readings === 'number' ? [[{}, readings]] : readings;
