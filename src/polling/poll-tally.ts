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
  private table = new PollTable();
  private unsaved: PollBatch | undefined;

  constructor(
    private readonly session: Session,
    private readonly clock: LedgerClock,
  ) {}

  /** Notes an answer to a POS: `polls` is 0 for one that was not a poll. */
  add(transactionNo: string, polls: number, toldResult: boolean): void {
    const { table } = this;
    const row = table.rowOf(transactionNo);
    table.counts[row]! += polls;
    if (toldResult) table.resultSeenMs[row] ||= Math.ceil(this.clock.nowMs());
  }

  /** A batch whose fate is unknown is sent again as it was, before any other. */
  async save(): Promise<void> {
    await this.sendUnsaved();
    const { transactionNos, counts, resultSeenMs } = this.table;
    if (counts.length === 0) return;
    const sequence = ++this.sequence;
    this.unsaved = { processId: this.processId, sequence, transactionNos, counts, resultSeenMs };
    this.table = new PollTable();
    await this.sendUnsaved();
  }

  private async sendUnsaved(): Promise<void> {
    if (this.unsaved) await savePollBatch(this.session, this.unsaved);
    this.unsaved = undefined;
  }
}
