import { tryAgain } from '../model/refusal';

interface Job {
  reject(error: unknown): void;
}

export interface BatchLimits {
  maxSize: number;
  maxInFlight: number;
  maxQueuedBatches: number;
  maxWaitMs: number;
  /** How long a small batch may stay open while every turn adds to it. */
  lingerMs?: number;
}

const SMALL_BATCH = 32;

/**
 * Gathers the jobs of one event-loop turn, or of the time spent waiting for a free slot, into one
 * call. A job joins only a batch that has not been sent, so its answer is newer than its question.
 */
export class Batcher<T extends Job> {
  private readonly queue: { jobs: T[]; openedAtMs: number }[] = [];
  private inFlight = 0;
  private scheduled = false;

  constructor(
    private readonly limits: BatchLimits,
    private readonly run: (jobs: T[]) => Promise<void>,
  ) {}

  add(job: T): void {
    const { queue, limits } = this;
    const open = queue.at(-1);
    if (open && open.jobs.length < limits.maxSize) {
      if (open.jobs.push(job) === limits.maxSize) this.send();
    } else if (queue.length < limits.maxQueuedBatches) {
      queue.push({ jobs: [job], openedAtMs: performance.now() });
      this.schedule();
    } else {
      job.reject(tryAgain());
    }
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => this.endTurn(0));
  }

  /** Node accepts one connection a turn, so polls that each connect would each go alone. */
  private endTurn(sizeBefore: number): void {
    const { lingerMs = 0 } = this.limits;
    const oldest = this.queue[0];
    const size = oldest?.jobs.length ?? 0;
    const isGrowing = size > sizeBefore && size < SMALL_BATCH;
    if (isGrowing && performance.now() - oldest!.openedAtMs < lingerMs) {
      setImmediate(() => this.endTurn(size));
    } else {
      this.scheduled = false;
      this.send();
    }
  }

  private send(): void {
    while (this.queue.length > 0 && this.inFlight < this.limits.maxInFlight) {
      void this.runBatch(this.queue.shift()!.jobs);
    }
  }

  private async runBatch(jobs: T[]): Promise<void> {
    const { queue } = this;
    this.inFlight += 1;
    try {
      await this.run(jobs);
    } catch (error) {
      rejectAll(jobs, error);
    }
    this.inFlight -= 1;
    const oldestAllowedMs = performance.now() - this.limits.maxWaitMs;
    while (queue[0] && queue[0].openedAtMs < oldestAllowedMs)
      rejectAll(queue.shift()!.jobs, tryAgain());
    if (queue.length > 0) this.schedule();
  }
}

function rejectAll(jobs: Job[], error: unknown): void {
  for (const job of jobs) job.reject(error);
}
