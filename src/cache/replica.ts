import type { LedgerClock } from '../ledger/clock';
import type { Connection } from './connection';
import { type Cursor, parseCursor } from './formats';

/** What this node last saw of the cursor, and so of how far Redis lags the ledger. */
export class Replica {
  cursorText = '';
  private parsed: Cursor | undefined;

  constructor(
    readonly connection: Connection,
    readonly clock: LedgerClock,
  ) {}

  observe(cursorText: string | null | undefined): void {
    if (cursorText === this.cursorText) return;
    this.cursorText = cursorText ?? '';
    this.parsed = parseCursor(this.cursorText);
  }

  /** The cursor, if it is of our ledger's present history and at most `maxAgeMs` old. */
  cursorWithin(maxAgeMs: number): Cursor | undefined {
    const ageMs = this.lagMs;
    return ageMs >= 0 && ageMs <= maxAgeMs ? this.parsed : undefined;
  }

  /** An overestimate; NaN with no cursor of ours. */
  get lagMs(): number {
    return this.parsed?.epoch === this.clock.epoch ? this.clock.nowMs() - this.parsed.atMs : NaN;
  }
}
