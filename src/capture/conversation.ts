import type { Codec, Decoded } from '../frames/codec';
import { concernsKey, maskKeys } from '../frames/mask';
import { type Direction, hasControlBytes } from '../frames/profile';
import { countOf } from './count-of';
import { type CaptureEvent, type Connection, type FrameEvent, isLoss } from './events';
import { type Flow, type FlowSink, type Gap, otherSide, type Piece, type Side } from './flows';
import { FrameFinder } from './frame-finder';

/** Above what the gateway takes from one connection before it answers, waits included. */
const MAX_UNANSWERED = 32_768;

/** One connection between a terminal and the gateway: its frames, and which answers which. */
export class Conversation implements FlowSink, Connection {
  number = -1;
  readonly terminal;
  readonly gateway;
  proxiedFor: string | undefined;
  private readonly finders: Record<Direction, FrameFinder>;
  private readonly unanswered: FrameEvent[] = [];
  /** How many of those have been given a doubtful reply. */
  private offered = 0;
  private missedRequests: boolean;
  private atMs: number | null = null;
  private frames = 0;

  constructor(
    private readonly codec: Codec,
    flow: Flow,
    private readonly terminalSide: Side,
    private readonly emit: (event: CaptureEvent) => void,
  ) {
    this.terminal = flow.ends?.[terminalSide];
    this.gateway = flow.ends?.[otherSide(terminalSide)];
    this.missedRequests = flow.opener === undefined;
    this.finders = { request: this.finderOf('request'), reply: this.finderOf('reply') };
  }

  data({ side, bytes, atMs, joined }: Piece): void {
    // A clock that is set back must not put a reply before its request.
    if (atMs !== null) this.atMs = Math.max(atMs, this.atMs ?? 0);
    this.finders[this.directionOf(side)].push(bytes, joined);
  }

  gap({ side, length, where, why }: Gap): void {
    const direction = this.directionOf(side);
    this.finders[direction].hole();
    this.lose('hole', direction, `${countOf(length, 'byte')} missing ${where}: ${why}.`);
  }

  end(closed: boolean): void {
    const why = `the ${closed ? 'connection closed' : 'capture ended'} inside a frame`;
    this.finders.request.end(why);
    this.finders.reply.end(why);
  }

  /** Fills in an event when its turn comes. Until then it is small, as many wait at once. */
  complete(event: CaptureEvent): void {
    if (isLoss(event)) {
      this.missedRequests ||= event.kind === 'hole';
      return;
    }
    if (event.kind === 'control') return;
    event.index = this.frames++;
    if (event.kind === 'keepAlive') return;
    if (event.direction === 'request') this.completeRequest(event);
    else this.completeReply(event);
  }

  private completeRequest(event: FrameEvent): void {
    const { codec, unanswered } = this;
    event.decoded = this.decode(event, (bytes) => codec.decodeRequest(bytes));
    if (event.kind === 'damaged') return;
    const isRepeat =
      hasControlBytes(codec.profile.conversation) && unanswered.at(-1)?.bytes === event.bytes;
    if (isRepeat) unanswered.pop();
    if (unanswered.push(event) > MAX_UNANSWERED) this.take(0);
  }

  private completeReply(event: FrameEvent): void {
    const { codec, unanswered } = this;
    const first = unanswered[0]?.decoded;
    const reply = (event.decoded = this.decode(event, (bytes) => codec.decodeReply(bytes, first)));
    if (event.kind === 'damaged' || !first) return;

    let at = unanswered.findIndex(({ decoded }) => codec.answers(reply, decoded!));
    if (at < 0 && this.missedRequests) {
      event.isDoubtful = true;
      event.request = unanswered[this.offered];
      if (event.request) this.offered += 1;
    } else {
      // Replies keep the order of requests, except that a wait is overtaken.
      if (at < 0) at = unanswered.findIndex(({ decoded }) => decoded!.message === reply.message);
      event.request = this.take(Math.max(at, 0));
    }
    const request = event.request?.decoded;
    if (request && request !== first) event.decoded = codec.decodeReply(event.bytes, request);
  }

  private take(at: number): FrameEvent {
    if (at < this.offered) this.offered -= 1;
    return at === 0 ? this.unanswered.shift()! : this.unanswered.splice(at, 1)[0]!;
  }

  private decode(event: FrameEvent, decode: (bytes: string) => Decoded): Decoded {
    const decoded = decode(event.bytes);
    // Masking decodes the frame twice more, which the usual frame can be spared.
    const mayHoldKey = decoded.problem ?? (concernsKey(decoded) || event.bytes.includes('_'));
    if (!mayHoldKey) return decoded;
    event.bytes = maskKeys(this.codec, event.bytes);
    return decode(event.bytes);
  }

  private directionOf(side: Side): Direction {
    return side === this.terminalSide ? 'request' : 'reply';
  }

  private finderOf(direction: Direction): FrameFinder {
    return new FrameFinder(this.codec, direction, !this.missedRequests, {
      found: ({ kind, bytes, cuts, joined }) =>
        this.emit({
          connection: this,
          direction,
          atMs: this.atMs,
          kind,
          bytes,
          cuts,
          joined,
          index: -1,
          decoded: undefined,
          request: undefined,
          isDoubtful: false,
        }),
      skipped: (length, why) =>
        this.lose('skipped', direction, `${countOf(length, 'byte')} skipped, as ${why}.`),
      proxied: (address) => (this.proxiedFor = address),
    });
  }

  private lose(kind: 'hole' | 'skipped', direction: Direction, text: string): void {
    this.emit({ connection: this, direction, atMs: this.atMs, kind, text });
  }
}
