import { tryAgain } from '../model/refusal';

interface Job {
  reject(error: unknown): void;
}

export interface BatchLimits {
  maxSize: number;
  maxInFlight: number;
  maxQueued: number;
}

/**
 * Gathers the jobs of one event-loop turn, or of the time spent waiting for a free slot, into one
 * call. A job joins only a batch that has not been sent, so its answer is newer than its question.
 */
export class Batcher<T extends Job> {
  private queue: T[] = [];
  private inFlight = 0;
  private scheduled = false;

  constructor(
    private readonly limits: BatchLimits,
    private readonly run: (jobs: T[]) => Promise<void>,
  ) {}

  add(job: T): void {
    if (this.queue.length >= this.limits.maxQueued) return job.reject(tryAgain());
    this.queue.push(job);
    if (this.queue.length >= this.limits.maxSize) this.send();
    else this.schedule();
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.send();
    });
  }

  private send(): void {
    while (this.queue.length > 0 && this.inFlight < this.limits.maxInFlight) {
      void this.runBatch(this.queue.splice(0, this.limits.maxSize));
    }
  }

  private async runBatch(jobs: T[]): Promise<void> {
    this.inFlight += 1;
    try {
      await this.run(jobs);
    } catch (error) {
      // Jobs that waited for a slot behind a failure would only wait for the same time-out again.
      for (const job of [...jobs, ...this.queue.splice(0)]) job.reject(error);
    }
    this.inFlight -= 1;
    if (this.queue.length > 0) this.schedule();
  }
}
