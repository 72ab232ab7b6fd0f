import { Codec } from '../frames/codec';
import { exampleFile, loadProfile } from '../frames/load-profile';
import { Conversation } from './conversation';
import { countOf } from './count-of';
import type { CaptureEvent } from './events';
import { CaptureError, type CaptureSink, type Flow, type FlowSink } from './flows';
import { readFlows } from './formats';
import { GatewayFinder } from './gateway-finder';

/** Events wait for this many later ones, since reassembly may hold a connection back that long. */
const ORDER_WINDOW = 16_384;

export interface CaptureOptions {
  /** Overrules a recording's own. The default is `standard`. */
  codec?: Codec;
  port?: number;
}

interface CaptureListener {
  event(event: CaptureEvent): void;
  note(text: string): void;
}

/** Reads a capture of any format into the gateway's frames, in time order and in bounded memory. */
export class Capture implements CaptureSink {
  private chosenCodec: Codec | undefined;
  private finder: GatewayFinder | undefined;
  private waiting: CaptureEvent[] = [];
  private latestMs = 0;
  private isInOrder = true;
  private connections = 0;
  private frames = 0;

  constructor(
    private readonly options: CaptureOptions,
    private readonly listener: CaptureListener,
  ) {
    this.chosenCodec = options.codec;
  }

  get codec(): Codec {
    return (this.chosenCodec ??= new Codec(loadProfile('standard')));
  }

  /** Throws if the file is damaged or holds no frame. What came before the damage is passed on. */
  async read(input: AsyncIterable<Buffer>, afterChunk?: () => Promise<void>): Promise<void> {
    try {
      await readFlows(input, this, afterChunk);
      this.finder?.end();
    } finally {
      this.flush();
    }
    if (this.frames === 0) throw new CaptureError(this.whyNoFrames());
    const gateways = [...this.finder!.gateways];
    if (new Set(gateways.map((gateway) => gateway.split(':').at(-1))).size > 1) {
      const names = gateways.slice(0, 5).join(', ');
      this.note(`Frames go to ${names}. If one is a proxy for another, choose with --port.`);
    }
  }

  /** Passes on all but the latest `kept` events. */
  flush(kept = 0): void {
    if (!this.isInOrder) this.waiting.sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
    this.isInOrder = true;
    const due = this.waiting;
    this.waiting = due.splice(due.length - kept);
    for (const event of due) {
      const conversation = event.connection as Conversation;
      if (conversation.number < 0) conversation.number = this.connections++;
      // A copy, or all that is decoded would hang from the old event and outlive its use.
      const completed = { ...event };
      conversation.complete(completed);
      if ('index' in completed && completed.index >= 0) this.frames += 1;
      this.listener.event(completed);
    }
  }

  open(flow: Flow): FlowSink {
    this.finder ??= new GatewayFinder(
      this.codec,
      this.options.port,
      (adopted, terminal) => new Conversation(this.codec, adopted, terminal, this.queue),
    );
    return this.finder.open(flow);
  }

  note(text: string): void {
    this.listener.note(text);
  }

  useProfile(name: string): void {
    if (this.chosenCodec) return;
    // A file is never opened on the word of another.
    if (!exampleFile(name)) {
      const shown = JSON.stringify(name.slice(0, 40));
      throw new CaptureError(
        `It was recorded with the profile ${shown}: give its file with --profile.`,
      );
    }
    this.chosenCodec = new Codec(loadProfile(name));
  }

  private readonly queue = (event: CaptureEvent): void => {
    const atMs = event.atMs ?? 0;
    if (atMs < this.latestMs) this.isInOrder = false;
    else this.latestMs = atMs;
    if (this.waiting.push(event) >= ORDER_WINDOW + 2048) this.flush(ORDER_WINDOW);
  };

  private whyNoFrames(): string {
    const { flows = 0, tls, gap } = this.finder?.clues ?? {};
    if (flows === 0) return 'The capture holds no TCP data.';
    const { port } = this.options;
    const where = port === undefined ? '' : ` on port ${port}`;
    const advice = [
      `No frame of the profile ${this.codec.profile.name} was found${where} in ` +
        `${countOf(flows, 'TCP connection')}.`,
    ];
    if (gap) advice.push(`Bytes are missing ${gap.where}: ${gap.why}.`);
    if (tls) {
      advice.push('There is TLS, which cannot be read: put `tillgate record` before the gateway.');
    }
    if (!gap && !tls) advice.push("Name the terminal's layout with --profile, or check --port.");
    return advice.join(' ');
  }
}
