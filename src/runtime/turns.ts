import { tryAgain } from '../model/refusal';

/** Runs work with the same key `width` at a time, and refuses any that has waited too long. */
export class Turns {
  private readonly lines = new Map<string, { running: number; waiting: (() => void)[] }>();

  constructor(
    private readonly maxWaitMs: number,
    private readonly width = 1,
  ) {}

  async take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const giveUpAtMs = performance.now() + this.maxWaitMs;
    const line = this.lines.get(key) ?? { running: 0, waiting: [] };
    this.lines.set(key, line);
    if (line.running < this.width) line.running += 1;
    else await new Promise<void>((resolve) => line.waiting.push(resolve));

    try {
      if (performance.now() > giveUpAtMs) throw tryAgain();
      return await work();
    } finally {
      const next = line.waiting.shift();
      if (next) next();
      else if (--line.running === 0) this.lines.delete(key);
    }
  }
}
