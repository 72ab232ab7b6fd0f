const DIGITS = 20;
const STRIDE = DIGITS + 1;
/** The last digits are random, and this many fit an integer that needs no object. */
const KEY_DIGITS = 9;
const ZERO = 0x30;

/**
 * A row for each payment that was polled, in flat arrays. With 100,000 payments, an object and a
 * string for each would outlive the young heap, and fill the old one with garbage every 2 s.
 */
export class PollTable {
  readonly counts: number[] = [];
  /** 0 where the POS was not told a result. */
  readonly resultSeenMs: number[] = [];
  private numbers = Buffer.alloc(256 * STRIDE, ',');
  private readonly rows = new Map<number, number>();

  /** In the order of the rows, with commas between. */
  get transactionNos(): string {
    return this.numbers.toString('latin1', 0, this.counts.length * STRIDE - 1);
  }

  /** Finds the payment's row, or adds one. */
  rowOf(transactionNo: string): number {
    let key = 0;
    for (let at = DIGITS - KEY_DIGITS; at < DIGITS; at++) {
      key = key * 10 + transactionNo.charCodeAt(at) - ZERO;
    }
    // Numbers that end alike take the next free key.
    for (; ; key++) {
      const row = this.rows.get(key);
      if (row === undefined) return this.addRow(key, transactionNo);
      if (this.holds(row, transactionNo)) return row;
    }
  }

  private holds(row: number, transactionNo: string): boolean {
    for (let at = 0; at < DIGITS; at++) {
      if (this.numbers[row * STRIDE + at] !== transactionNo.charCodeAt(at)) return false;
    }
    return true;
  }

  private addRow(key: number, transactionNo: string): number {
    const row = this.counts.push(0) - 1;
    this.resultSeenMs.push(0);
    this.rows.set(key, row);
    // The copy in the second half has its commas in place.
    if (row * STRIDE === this.numbers.length) {
      this.numbers = Buffer.concat([this.numbers, this.numbers]);
    }
    for (let at = 0; at < DIGITS; at++) {
      this.numbers[row * STRIDE + at] = transactionNo.charCodeAt(at);
    }
    return row;
  }
}
