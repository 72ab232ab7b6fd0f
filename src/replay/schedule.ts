import { setTimeout as sleep } from 'node:timers/promises';

const MAX_TIMER_MS = 2 ** 31 - 1;
/** Enough to keep a gateway busy, and few enough for its queues. */
const MAX_AT_ONCE = 32;

export interface Task {
  /** Tasks that share any of these run in the order given. Others cannot affect each other. */
  shares: unknown[];
  /** From the start of the run. */
  notBeforeMs: number;
  run(): Promise<void>;
}

/** Stops at the first failure, once those that are running have ended. */
export async function runInOrder(tasks: Iterable<Task>): Promise<void> {
  const startMs = performance.now();
  const latest = new Map<unknown, Promise<void>>();
  const running = new Set<Promise<void>>();
  const failures: unknown[] = [];
  let freed = () => {};

  for (const task of tasks) {
    const earlyMs = startMs + task.notBeforeMs - performance.now();
    if (earlyMs > 0) await sleep(Math.min(earlyMs, MAX_TIMER_MS));
    while (running.size >= MAX_AT_ONCE) await new Promise<void>((resolve) => (freed = resolve));
    if (failures.length > 0) break;

    const done: Promise<void> = Promise.all(task.shares.flatMap((key) => latest.get(key) ?? []))
      .then(() => (failures.length === 0 ? task.run() : undefined))
      .catch((error: unknown) => void failures.push(error))
      .then(() => {
        running.delete(done);
        freed();
      });
    running.add(done);
    for (const key of task.shares) latest.set(key, done);
  }
  await Promise.all(running);
  if (failures.length > 0) throw failures[0];
}
