import { randomUUID } from 'node:crypto';
import type { LedgerClock } from '../ledger/clock';
import { type PollBatch, savePollBatch } from '../ledger/poll-counts';
import type { Session } from '../ledger/pool';
import { PollTable } from './poll-table';

export const TALLY_INTERVAL_MS = 2000;

/** Counts polls in memory. Counting in Redis would lose the figure in the incidents it is kept for. */
export class PollTally {
  private readonly processId = randomUUID();
  private sequence = 0;
  private readonly table = new PollTable();
  private unsaved: PollBatch | undefined;

  constructor(
    private readonly session: Session,
    private readonly clock: LedgerClock,
  ) {}

  /** Notes an answer to a POS: `polls` is 0 for one that was not a poll. */
  add(transactionNo: string, polls: number, toldResult: boolean): void {
    this.table.add(transactionNo, polls, toldResult ? Math.ceil(this.clock.nowMs()) : 0);
  }

  /** A batch whose fate is unknown is sent again as it was, before any other. */
  async save(): Promise<void> {
    await this.sendUnsaved();
    const entries = this.table.drain();
    if (entries.counts.length === 0) return;
    this.unsaved = { processId: this.processId, sequence: ++this.sequence, ...entries };
    await this.sendUnsaved();
  }

  private async sendUnsaved(): Promise<void> {
    if (this.unsaved) await savePollBatch(this.session, this.unsaved);
    this.unsaved = undefined;
  }
}
