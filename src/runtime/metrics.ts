import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';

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

  private describe(name: string, help: string, labelNames: string[]) {
    return { name: `tillgate_${name}`, help, labelNames, registers: [this.registry] };
  }
}

const listOf = (readings: Readings): [Labels, number][] =>
  typeof readings === 'number' ? [[{}, readings]] : readings;
