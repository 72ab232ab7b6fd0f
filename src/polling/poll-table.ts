import type { PollEntries } from '../ledger/poll-counts';

// A slot's four numbers. A transaction number is kept in two parts, the last an integer of 30 bits.
const [HEAD, TAIL, COUNT, SEEN_MS, SLOT_SIZE] = [0, 1, 2, 3, 4];
const HEAD_DIGITS = 11;
const DIGITS = 20;
const FREE = -1;
const MIN_SLOTS = 256;
const ZERO = 0x30;

/**
 * The polls of each payment, in a flat hash table. With 100,000 payments, a Map would cost a poll
 * five misses of the processor's caches where this costs one, and leave garbage every 2 s.
 */
export class PollTable {
  private slots = new Float64Array(MIN_SLOTS * SLOT_SIZE).fill(FREE);
  private size = 0;

  /** `seenMs` is 0 if the POS was not told a result. The first that is not is kept. */
  add(transactionNo: string, polls: number, seenMs: number): void {
    const head = readDigits(transactionNo, 0, HEAD_DIGITS);
    this.addParts(head, readDigits(transactionNo, HEAD_DIGITS, DIGITS), polls, seenMs);
    if (2 * this.size * SLOT_SIZE > this.slots.length) this.grow();
  }

  /** Takes everything out. */
  drain(): PollEntries {
    const { slots, size } = this;
    const numbers = Buffer.alloc(size * (DIGITS + 1), ',');
    const counts: number[] = [];
    const resultSeenMs: number[] = [];
    for (let at = 0; at < slots.length; at += SLOT_SIZE) {
      if (slots[at + HEAD] === FREE) continue;
      const start = counts.length * (DIGITS + 1);
      writeDigits(slots[at + HEAD]!, numbers, start, start + HEAD_DIGITS);
      writeDigits(slots[at + TAIL]!, numbers, start + HEAD_DIGITS, start + DIGITS);
      counts.push(slots[at + COUNT]!);
      resultSeenMs.push(slots[at + SEEN_MS]!);
    }
    slots.fill(FREE);
    this.size = 0;
    return { transactionNos: numbers.subarray(0, -1).toString('latin1'), counts, resultSeenMs };
  }

  private addParts(head: number, tail: number, polls: number, seenMs: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    // The last digits are random, so they need no hashing.
    let at = (tail * SLOT_SIZE) & mask;
    for (; slots[at + HEAD] !== FREE; at = (at + SLOT_SIZE) & mask) {
      if (slots[at + HEAD] !== head || slots[at + TAIL] !== tail) continue;
      slots[at + COUNT]! += polls;
      slots[at + SEEN_MS] ||= seenMs;
      return;
    }
    slots[at + HEAD] = head;
    slots[at + TAIL] = tail;
    slots[at + COUNT] = polls;
    slots[at + SEEN_MS] = seenMs;
    this.size += 1;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Float64Array(2 * old.length).fill(FREE);
    this.size = 0;
    for (let at = 0; at < old.length; at += SLOT_SIZE) {
      if (old[at + HEAD] === FREE) continue;
      this.addParts(old[at + HEAD]!, old[at + TAIL]!, old[at + COUNT]!, old[at + SEEN_MS]!);
    }
  }
}

function readDigits(text: string, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) value = value * 10 + text.charCodeAt(at) - ZERO;
  return value;
}

function writeDigits(value: number, bytes: Buffer, start: number, end: number): void {
  for (let at = end - 1, rest = value; at >= start; at--) {
    const higher = Math.floor(rest / 10);
    bytes[at] = ZERO + rest - 10 * higher;
    rest = higher;
  }
}
