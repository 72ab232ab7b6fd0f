import { CaptureError, type CaptureSink, type Side } from './flows';
import { isKnownLink, type Packet, reversed, type Segment, segmentOf } from './packet';
import { TcpConnection } from './tcp-connection';

/** How long a packet that was only captured out of order may take to turn up. */
const DISORDER = { ms: 2000, packets: 10_000 };
/** How long a packet that the network lost may take to be sent again. */
const RESEND = { ms: 120_000, packets: Infinity };
const MAX_HELD_BYTES = 32 * 1024 * 1024;
/** Past this, those opened first are let go, and count as new ones if they speak again. */
const MAX_OPEN = 100_000;
/** Closed connections are remembered, so that a late copy of a packet is not taken for a new one. */
const MAX_CLOSED = 10_000;
const REVIEW_EVERY = { ms: 500, packets: 1000 };

interface Moment {
  ms: number;
  packets: number;
}

/** Sorts packets into TCP connections, and bounds the time and memory that each may wait with. */
export class Reassembly {
  count = 0;
  private readonly routes = new Map<string, { connection: TcpConnection; side: Side }>();
  private readonly open = new Set<TcpConnection>();
  private readonly closed = new Set<TcpConnection>();
  /** Those that hold spans or have just closed, and since when. */
  private readonly waiting = new Map<TcpConnection, Moment>();
  private readonly unknownLinks = new Set<number>();
  private heldBytes = 0;
  private nowMs = 0;
  private reviewed: Moment = { ms: 0, packets: 0 };
  private sawTcp = false;

  constructor(private readonly sink: CaptureSink) {}

  add(packet: Packet): void {
    this.count += 1;
    this.nowMs = packet.atMs ?? this.nowMs;
    const segment = segmentOf(packet);
    if (segment) this.addSegment(segment, packet);
    else if (!isKnownLink(packet.linkType)) this.unknownLinks.add(packet.linkType);
    const isDue = this.heldBytes > MAX_HELD_BYTES || this.hasPassed(this.reviewed, REVIEW_EVERY);
    if (isDue) this.review();
  }

  endConnections(): void {
    for (const connection of this.open) connection.end();
  }

  end(): void {
    this.endConnections();
    if (this.unknownLinks.size === 0) return;
    const problem =
      `Packets of link type ${[...this.unknownLinks].slice(0, 5).join(', ')} cannot be read. ` +
      'Capture on an Ethernet or loopback interface, or with tcpdump -i any.';
    if (!this.sawTcp) throw new CaptureError(problem);
    this.sink.note(problem);
  }

  private addSegment(segment: Segment, packet: Packet): void {
    this.sawTcp = true;
    let entry = this.routes.get(segment.route);
    if (!entry?.connection.owns(entry.side, segment, this.nowMs)) {
      if (entry) this.forget(entry.connection);
      entry = this.track(segment.route);
    }
    const { connection, side } = entry;
    if (connection.ended) return;

    const { heldBytes, progress } = connection;
    connection.lastAtMs = Math.max(connection.lastAtMs, this.nowMs);
    connection.add(side, segment, packet, this.count);
    this.heldBytes += connection.heldBytes - heldBytes;
    this.watch(connection, connection.progress > progress);
  }

  private track(route: string) {
    if (this.open.size >= MAX_OPEN) this.forgetOldest(this.open);
    const connection = new TcpConnection(route, this.sink);
    const entry = { connection, side: 0 as Side };
    this.routes.set(reversed(route), { connection, side: 1 }).set(route, entry);
    this.open.add(connection);
    return entry;
  }

  private watch(connection: TcpConnection, progressed: boolean): void {
    const { waiting } = this;
    if (connection.heldBytes > 0 || connection.closed) {
      if (progressed || !waiting.has(connection)) waiting.set(connection, this.now());
    } else if (waiting.size > 0) {
      waiting.delete(connection);
    }
    // After a reset, packets that were on their way may still follow.
    if (connection.streams[0].finished && connection.streams[1].finished) this.close(connection);
  }

  private review(): void {
    this.reviewed = this.now();
    for (const [connection, since] of this.waiting) {
      const patience = connection.awaitsResend && !connection.closed ? RESEND : DISORDER;
      if (this.heldBytes < MAX_HELD_BYTES / 2 && !this.hasPassed(since, patience)) continue;
      this.heldBytes -= connection.heldBytes;
      this.release(connection, since);
      this.heldBytes += connection.heldBytes;
      if (connection.heldBytes > 0) continue;
      this.waiting.delete(connection);
      if (connection.closed) this.close(connection);
    }
  }

  /** Gives up on the hole that has been waited for, and on later ones that are as old. */
  private release(connection: TcpConnection, since: Moment): void {
    const isCrowded = this.heldBytes + connection.heldBytes >= MAX_HELD_BYTES / 2;
    while (connection.heldBytes > 0) {
      connection.giveUp();
      const [head] = connection.streams.flatMap(({ head }) => head ?? []);
      if (!head || isCrowded) continue;
      Object.assign(since, { ms: head.atMs ?? this.nowMs, packets: head.packetNo });
      if (!this.hasPassed(since, connection.awaitsResend ? RESEND : DISORDER)) return;
    }
  }

  private close(connection: TcpConnection): void {
    this.finish(connection);
    if (this.closed.add(connection).size > MAX_CLOSED) this.forgetOldest(this.closed);
  }

  private finish(connection: TcpConnection): void {
    this.heldBytes -= connection.heldBytes;
    connection.end();
    this.waiting.delete(connection);
    this.open.delete(connection);
  }

  private forget(connection: TcpConnection): void {
    this.finish(connection);
    this.closed.delete(connection);
    this.routes.delete(connection.route);
    this.routes.delete(reversed(connection.route));
  }

  /** A tenth at a time, since finding the first of a Set is slow after many deletions. */
  private forgetOldest(connections: Set<TcpConnection>): void {
    const kept = connections.size * 0.9;
    for (const connection of connections) {
      if (connections.size <= kept) return;
      this.forget(connection);
    }
  }

  private now(): Moment {
    return { ms: this.nowMs, packets: this.count };
  }

  private hasPassed(since: Moment, span: Moment): boolean {
    return this.nowMs - since.ms > span.ms || this.count - since.packets > span.packets;
  }
}
