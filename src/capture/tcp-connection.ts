import { type CaptureSink, type FlowSink, otherSide, type Side } from './flows';
import { FLAG, type Packet, reversed, type Segment, sourceOf } from './packet';
import { type Span, TcpStream } from './tcp-stream';

/** A SYN further than this from a connection's first packets belongs to another connection. */
const NEAR_BYTES = 1 << 20;

const WHY = {
  dropped:
    'they were received, but the capture dropped their packets. Capture again with a filter ' +
    'and a larger buffer (tcpdump -B 65536)',
  unseen: 'the capture holds later bytes, but no packet with these',
  oneWay: 'the capture holds only the other direction. Capture again with "port", not "dst port"',
  fragmented: 'their packet was split into IP fragments, which are not put together again',
  snapped: (length: number) =>
    `the snap length kept only ${length} bytes of the packet. Capture again with tcpdump -s 0`,
};

/** Puts the segments of one connection in order, and each after the bytes that it answers. */
export class TcpConnection {
  readonly streams = [new TcpStream(), new TcpStream()] as const;
  lastAtMs = 0;
  ended = false;
  private opener: Side | undefined;
  private reset = false;
  private flow: FlowSink | undefined;
  private lastPacketNo = 0;

  constructor(
    /** That of side 0. */
    readonly route: string,
    private readonly sink: CaptureSink,
  ) {}

  get heldBytes(): number {
    return this.streams[0].heldBytes + this.streams[1].heldBytes;
  }

  /** Rises whenever either stream moves on. */
  get progress(): number {
    return this.streams[0].next + this.streams[1].next;
  }

  get closed(): boolean {
    return this.reset || (this.streams[0].finished && this.streams[1].finished);
  }

  /** Whether it waits for bytes that nobody has acknowledged, and so will be sent again. */
  get awaitsResend(): boolean {
    return this.streams.some(
      ({ head, first, next, acked }) =>
        head && first !== undefined && head.start > next && acked <= next,
    );
  }

  /** False if the same ports are being used again. */
  owns(side: Side, segment: Segment, atMs: number): boolean {
    const isSyn = (segment.flags & FLAG.syn) !== 0;
    if (!isSyn && !this.ended) return true;
    const stream = this.streams[side];
    if (Number.isNaN(stream.next)) return !isSyn || (segment.flags & FLAG.ack) !== 0;
    const position = stream.positionOf(segment.seq);
    const isNear = Math.abs(position - stream.next) < NEAR_BYTES;
    if (!isSyn) {
      const isEmpty = segment.payloadEnd === segment.payloadStart;
      const wasDelivered = position >= (stream.first ?? Infinity) - 1 && position <= stream.next;
      return isEmpty || wasDelivered || (this.reset && isNear);
    }
    if (this.closed && atMs > this.lastAtMs) return false;
    return stream.first === undefined ? isNear : position + 1 === stream.first;
  }

  add(side: Side, segment: Segment, packet: Packet, packetNo: number): void {
    const { flags, payloadStart, payloadEnd, cutBytes } = segment;
    this.lastPacketNo = packetNo;
    if (flags & FLAG.rst) {
      this.reset = true;
      return;
    }
    const stream = this.streams[side];
    const other = this.streams[otherSide(side)];
    let start = stream.positionOf(segment.seq);
    const answers = flags & FLAG.ack ? other.positionOf(segment.ack) : -Infinity;
    stream.seen = true;
    other.acked = Math.max(other.acked, answers);
    if (flags & FLAG.ack) other.firstAcked = Math.min(other.firstAcked, answers);
    if (flags & FLAG.syn) this.synchronize(side, (start += 1), answers);

    const end = start + payloadEnd - payloadStart + cutBytes;
    if (flags & FLAG.fin) stream.fin = end;
    if (this.flow?.ignored) {
      stream.first ??= start;
      stream.next = Math.max(stream.next, end);
    } else if (end > start && (stream.first === undefined || end > stream.next)) {
      const bytes = packet.bytes.toString('latin1', payloadStart, payloadEnd);
      let cutBy = segment.fragmented ? WHY.fragmented : undefined;
      if (cutBytes > 0) cutBy = WHY.snapped(packet.end - packet.start);
      stream.hold({ start, end, bytes, answers, atMs: packet.atMs, packetNo, cutBy });
    }
    this.deliver();
  }

  /** Stops waiting for whatever holds up the next span. */
  giveUp(): void {
    const waiting = ([0, 1] as const).filter((side) => this.streams[side].head);
    const unplaced = this.streams.filter((stream) => stream.first === undefined && stream.seen);
    if (unplaced.length > 0) {
      for (const stream of unplaced) stream.begin(stream.head?.start ?? stream.fin ?? stream.next);
    } else if (waiting.length > 0) {
      const [side] = waiting.sort((a, b) => this.rank(a) - this.rank(b)) as [Side];
      this.force(side);
    }
    this.deliver();
  }

  end(): void {
    if (this.ended) return;
    while (this.heldBytes > 0) this.giveUp();
    this.ended = true;
    if (!this.flow) return;
    for (const side of [0, 1] as const) this.reportMissingTail(side);
    this.flow.end(this.reset || this.streams.some(({ fin }) => fin !== undefined));
    this.flow = undefined;
  }

  private synchronize(side: Side, start: number, answers: number): void {
    const isAnswer = answers !== -Infinity;
    this.opener = isAnswer ? otherSide(side) : side;
    const [stream, other] = [this.streams[side], this.streams[otherSide(side)]];
    if (stream.first === undefined) stream.begin(start);
    if (isAnswer && other.first === undefined) other.begin(answers);
  }

  private deliver(): void {
    const [ours, theirs] = this.streams;
    for (;;) {
      const first = (theirs.head?.packetNo ?? Infinity) < (ours.head?.packetNo ?? 0) ? 1 : 0;
      if (!this.deliverNext(first) && !this.deliverNext(otherSide(first))) return;
    }
  }

  private deliverNext(side: Side): boolean {
    const { head, first, next } = this.streams[side];
    if (!head || first === undefined || head.start > next) return false;
    if (head.end > next && this.isAheadOfItsCause(side, head)) return false;
    this.emit(side);
    return true;
  }

  private isAheadOfItsCause(side: Side, { answers }: Span): boolean {
    const other = this.streams[otherSide(side)];
    if (other.first === undefined) return other.head !== undefined;
    return other.seen && answers > other.next && !other.finished;
  }

  /** Of two spans that both wait, the one that answers less of the other stream came first. */
  private rank(side: Side): number {
    const [own, other] = [this.streams[side].head!, this.streams[otherSide(side)].head];
    return other && own.answers > other.start ? Infinity : own.packetNo;
  }

  private force(side: Side): void {
    const stream = this.streams[side];
    const { start, packetNo } = stream.head!;
    if (start > stream.next) this.skipTo(side, start, `before packet ${packetNo}`);
    else this.emit(side);
  }

  private emit(side: Side): void {
    const stream = this.streams[side];
    const span = stream.takeHead();
    if (span.end <= stream.next) return;
    const bytes = span.bytes.slice(stream.next - span.start);
    stream.next += bytes.length;
    stream.cutBy = span.cutBy;
    if (span.atMs !== null) {
      // Packets may be stamped out of order, and an answer is never shown before its cause.
      const other = this.streams[otherSide(side)];
      const causeAtMs = span.answers >= other.next ? (other.atMs ?? 0) : 0;
      stream.atMs = Math.max(span.atMs, stream.atMs ?? 0, causeAtMs);
    }
    if (bytes) this.opened().data({ side, bytes, atMs: stream.atMs });
    if (span.end > stream.next) this.skipTo(side, span.end, `in packet ${span.packetNo}`);
  }

  private skipTo(side: Side, position: number, where: string): void {
    const stream = this.streams[side];
    const why = stream.cutBy ?? (stream.acked > stream.next ? WHY.dropped : WHY.unseen);
    this.opened().gap({ side, length: position - stream.next, where, why });
    stream.next = position;
    stream.cutBy = undefined;
  }

  private reportMissingTail(side: Side): void {
    const stream = this.streams[side];
    const where = `up to packet ${this.lastPacketNo}`;
    // One more than was sent may be acknowledged, for a FIN that was not captured.
    if (!stream.seen) {
      const length = stream.acked - stream.firstAcked;
      if (length > 1) this.flow?.gap({ side, length, where, why: WHY.oneWay });
    } else if (stream.first !== undefined) {
      const sent = stream.fin ?? (stream.acked > stream.next + 1 ? stream.acked : stream.next);
      if (sent > stream.next) this.skipTo(side, sent, where);
    }
  }

  private opened(): FlowSink {
    const { route, opener } = this;
    this.flow ??= this.sink.open({ ends: [sourceOf(route), sourceOf(reversed(route))], opener });
    return this.flow;
  }
}
