/** A segment's payload, placed in its stream. */
export interface Span {
  start: number;
  /** Past the bytes, if the snap length cut them. */
  end: number;
  bytes: string;
  /** How far its sender had received the other stream. */
  answers: number;
  atMs: number | null;
  packetNo: number;
  /** Why bytes are missing after it, if the packet itself tells. */
  cutBy: string | undefined;
}

/** What a held span costs beside its bytes. */
const SPAN_OVERHEAD_BYTES = 200;

/** One direction of a connection. Positions are sequence numbers that do not wrap. */
export class TcpStream {
  /** The position of the first byte, once known. */
  first: number | undefined;
  /** Whether any packet went this way. */
  seen = false;
  /** The next position to deliver; until `first` is known, any position near it. */
  next = NaN;
  acked = -Infinity;
  firstAcked = Infinity;
  fin: number | undefined;
  /** The time of the last delivery: bytes cannot arrive before the ones ahead of them. */
  atMs: number | null = null;
  cutBy: string | undefined;
  heldBytes = 0;
  /** A binary heap, so that no order of arrival makes holding slow. */
  private readonly held: Span[] = [];

  positionOf(seq: number): number {
    if (Number.isNaN(this.next)) this.next = seq;
    return this.next + ((seq - this.next) | 0);
  }

  begin(position: number): void {
    this.first = this.next = position;
  }

  get finished(): boolean {
    return this.fin !== undefined && this.first !== undefined && this.next >= this.fin;
  }

  get head(): Span | undefined {
    return this.held[0];
  }

  hold(span: Span): void {
    const { held } = this;
    this.heldBytes += span.bytes.length + SPAN_OVERHEAD_BYTES;
    let at = held.length;
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (!precedes(span, held[parent]!)) break;
      held[at] = held[parent]!;
      at = parent;
    }
    held[at] = span;
  }

  takeHead(): Span {
    const { held } = this;
    const head = held[0]!;
    this.heldBytes -= head.bytes.length + SPAN_OVERHEAD_BYTES;
    const last = held.pop()!;
    if (held.length === 0) return head;
    let at = 0;
    for (let child = 1; child < held.length; at = child, child = 2 * at + 1) {
      if (child + 1 < held.length && precedes(held[child + 1]!, held[child]!)) child += 1;
      if (!precedes(held[child]!, last)) break;
      held[at] = held[child]!;
    }
    held[at] = last;
    return head;
  }
}

/** Of two copies, the first captured counts. */
const precedes = (a: Span, b: Span) => (a.start - b.start || a.packetNo - b.packetNo) < 0;
