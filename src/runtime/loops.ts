import { setTimeout as sleep } from 'node:timers/promises';
import { reasonOf } from './failure';
import type { Log } from './log';

/** A pass may return true to say that more is waiting, and is then repeated at once. */
type Pass = () => Promise<boolean | void>;

/** A node's background work. Each loop outlives its errors and never overlaps itself. */
export class Loops {
  private readonly running: Promise<void>[] = [];
  private readonly stoppers: AbortController[] = [];

  constructor(private readonly log: Log) {}

  every(intervalMs: number, name: string, pass: Pass): void {
    const stopper = new AbortController();
    this.stoppers.push(stopper);
    this.running.push(this.run(intervalMs, name, pass, stopper.signal));
  }

  async stop(): Promise<void> {
    for (const stopper of this.stoppers) stopper.abort();
    await Promise.all(this.running);
  }

  private async run(intervalMs: number, loop: string, pass: Pass, signal: AbortSignal) {
    let failing = false;
    let pauseMs = intervalMs;
    while (await sleep(pauseMs, true, { signal }).catch(() => false)) {
      const startedAtMs = performance.now();
      let more = false;
      try {
        more = (await pass()) === true;
        if (failing) this.log.info('Background work has recovered', { loop });
        failing = false;
      } catch (error) {
        if (!failing) this.log.warn('Background work is failing', { loop, cause: reasonOf(error) });
        failing = true;
      }
      pauseMs = more ? 0 : Math.max(0, startedAtMs + intervalMs - performance.now());
    }
  }
}
