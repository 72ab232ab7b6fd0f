import { randomUUID } from 'node:crypto';
import type { LedgerClock } from '../ledger/clock';
import { type PollBatch, savePollBatch } from '../ledger/poll-counts';
import type { Session } from '../ledger/pool';

export const TALLY_INTERVAL_MS = 2000;

interface Entry {
  polls: number;
  resultSeenMs: number;
}

/** Counts polls in memory. Counting in Redis would lose the figure in the incidents it is kept for. */
export class PollTally {
  private readonly processId = randomUUID();
  private sequence = 0;
  private entries = new Map<string, Entry>();
  private unsaved: PollBatch | undefined;

  constructor(
    private readonly session: Session,
    private readonly clock: LedgerClock,
  ) {}

  /** Notes an answer to a POS: `polls` is 0 for one that was not a poll. */
  add(transactionNo: string, polls: number, toldResult: boolean): void {
    let entry = this.entries.get(transactionNo);
    if (!entry) this.entries.set(transactionNo, (entry = { polls: 0, resultSeenMs: 0 }));
    entry.polls += polls;
    if (toldResult && entry.resultSeenMs === 0) entry.resultSeenMs = Math.ceil(this.clock.nowMs());
  }

  /** A batch whose fate is unknown is sent again as it was, before any other. */
  async save(): Promise<void> {
    await this.sendUnsaved();
    if (this.entries.size === 0) return;
    const entries = [...this.entries.values()];
    this.unsaved = {
      processId: this.processId,
      sequence: ++this.sequence,
      transactionNos: [...this.entries.keys()],
      counts: entries.map((entry) => entry.polls),
      resultSeenMs: entries.map((entry) => entry.resultSeenMs),
    };
    this.entries = new Map();
    await this.sendUnsaved();
  }

  private async sendUnsaved(): Promise<void> {
    if (this.unsaved) await savePollBatch(this.session, this.unsaved);
    this.unsaved = undefined;
  }
}
