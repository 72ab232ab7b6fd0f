import { tryAgain } from '../model/refusal';

/** Runs work with the same key one at a time, and refuses any that has waited too long. */
export class Turns {
  private readonly lastInLine = new Map<string, Promise<unknown>>();

  constructor(private readonly maxWaitMs: number) {}

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const giveUpAtMs = performance.now() + this.maxWaitMs;
    const whenDue = () => (performance.now() > giveUpAtMs ? Promise.reject(tryAgain()) : work());
    const result = this.lastInLine.get(key)?.then(whenDue) ?? work();

    const leave = () => this.lastInLine.get(key) === mine && this.lastInLine.delete(key);
    const mine: Promise<unknown> = result.then(leave, leave);
    this.lastInLine.set(key, mine);
    return result;
  }
}
