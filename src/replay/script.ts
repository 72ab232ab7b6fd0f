// A capture as a list of exchanges: each a request, and the reply that it got.
import { Capture, type CaptureOptions } from '../capture/capture';
import { type CaptureEvent, describeLoss, type FrameEvent } from '../capture/events';
import { CaptureError } from '../capture/flows';
import type { Codec } from '../frames/codec';
import type { Operation, Values } from '../frames/profile';
import { saysTryAgain } from '../frames/vocabulary';

/** A replay holds its whole capture: this many take about a gigabyte. */
const MAX_REQUESTS = 200_000;
const MAX_HOLES_TOLD = 10;

export interface Exchange {
  request: FrameEvent;
  reply: FrameEvent;
  asked: Values;
  answered: Values;
  /** Absent for a malformed request, which is refused before it does anything. */
  operation: Operation | undefined;
  posId: string | undefined;
  /** How many replies had come when the request was sent, and when its own came. */
  startedAt: number;
  endedAt: number;
  /** One that the terminal sent since its last request, and that the gateway echoes. */
  keepAlive: string | undefined;
}

export interface Script {
  codec: Codec;
  /** In the order of their replies. */
  exchanges: Exchange[];
  skipped: Skipped;
  notes: string[];
}

/** How many frames were left out, by reason. */
export class Skipped extends Map<string, number> {
  add(reason: string): void {
    this.set(reason, (this.get(reason) ?? 0) + 1);
  }

  get total(): number {
    return [...this.values()].reduce((sum, count) => sum + count, 0);
  }
}

/** Throws if the capture is damaged, has holes or holds no frame. */
export async function readScript(
  input: AsyncIterable<Buffer>,
  options: CaptureOptions,
): Promise<Script> {
  const collector = new Collector();
  const capture = new Capture(options, collector);
  await capture.read(input);
  const exchanges = collector.finish();
  return { codec: capture.codec, exchanges, skipped: collector.skipped, notes: collector.notes };
}

class Collector {
  readonly skipped = new Skipped();
  readonly notes: string[] = [];
  private readonly holes: string[] = [];
  private holeCount = 0;
  private replies = 0;
  private readonly requests = new Map<FrameEvent, Partial<Exchange>>();
  private readonly keepAlives = new WeakMap<object, string>();

  note(text: string): void {
    this.notes.push(text);
  }

  event(event: CaptureEvent): void {
    const isRequest = event.direction === 'request';
    switch (event.kind) {
      case 'frame':
        return isRequest ? this.takeRequest(event) : this.takeReply(event);
      case 'keepAlive':
        if (!isRequest) this.keepAlives.set(event.connection, event.bytes);
        return;
      case 'damaged':
        return this.skipped.add('with a wrong checksum');
      case 'skipped':
        return this.skipped.add('not whole, or not of the profile');
      case 'hole':
        if (++this.holeCount <= MAX_HOLES_TOLD) this.holes.push(describeLoss(event));
    }
  }

  finish(): Exchange[] {
    if (this.holeCount > 0) {
      const more = this.holeCount - this.holes.length;
      const lines = [...this.holes, ...(more > 0 ? [`And ${more} more.`] : [])];
      throw new CaptureError(`It has holes, so it cannot be replayed.\n${lines.join('\n')}`);
    }
    const exchanges: Exchange[] = [];
    for (const [request, { reply, startedAt, endedAt, keepAlive }] of this.requests) {
      if (!reply) this.skipped.add('with no recorded reply');
      else if (saysTryAgain(reply.decoded!.values)) this.skipped.add('answered "try again"');
      else {
        const { values: asked, message, problem } = request.decoded!;
        exchanges.push({
          request,
          reply,
          asked,
          answered: reply.decoded!.values,
          operation: problem ? undefined : message?.operation,
          posId: asked.posId as string | undefined,
          startedAt: startedAt!,
          endedAt: endedAt!,
          keepAlive,
        });
      }
    }
    return exchanges.sort((a, b) => a.endedAt - b.endedAt);
  }

  private takeRequest(request: FrameEvent): void {
    if (this.requests.size >= MAX_REQUESTS) {
      throw new CaptureError(
        `It has over ${MAX_REQUESTS.toLocaleString('en')} requests. Replay a part: ` +
          'cut it with editcap, or filter it with tcpdump -r.',
      );
    }
    const keepAlive = this.keepAlives.get(request.connection);
    this.keepAlives.delete(request.connection);
    this.requests.set(request, { startedAt: this.replies, keepAlive });
  }

  /** A doubtful reply stands only until its request gets one that echoes it. */
  private takeReply(reply: FrameEvent): void {
    const exchange = reply.request && this.requests.get(reply.request);
    if (!exchange || exchange.reply) this.skipped.add('a reply to no recorded request');
    if (exchange) Object.assign(exchange, { reply, endedAt: this.replies++ });
  }
}
