import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { segmentsOf } from '../capture/frame-finder';
import { ACK } from '../frames/bytes';
import type { Codec, Decoded } from '../frames/codec';
import type { Piece } from '../frames/splitter';
import { Line, type LineOptions } from '../tcp/line';
import type { Exchange } from './script';

/** Long enough for the gateway to read one segment before the next comes. */
const SEGMENT_PAUSE_MS = 3;

/** One recorded connection, made again. It can cut its requests as they were cut. */
export class Wire {
  /** How many of each the gateway has sent. */
  keepAlives = 0;
  acks = 0;
  private line: Line | undefined;
  private readonly unsent: Exchange[] = [];
  private segments: string[] = [];

  constructor(
    private readonly codec: Codec,
    private readonly options: LineOptions,
    private readonly keepsSegments: boolean,
  ) {}

  /** Requests sent in one turn of the event loop share a segment, if they shared one before. */
  async send(request: Decoded, recorded: Exchange): Promise<Decoded> {
    const line = (this.line ??= new Line(this.codec, {
      ...this.options,
      write: (socket, piece) => this.write(socket, piece),
      watch: (direction, { kind, bytes }) => {
        if (direction === 'request') return;
        if (kind === 'keepAlive') this.keepAlives += 1;
        if (bytes === ACK) this.acks += 1;
      },
    }));
    this.unsent.push(recorded);
    try {
      return await line.exchange(request);
    } finally {
      // A close between two requests is left to fail the second, since the terminal would meet it.
      if (!line.isOpen) this.close();
    }
  }

  close(): void {
    this.line?.close();
    this.line = undefined;
    this.unsent.length = 0;
  }

  private write(socket: Socket, { kind, bytes }: Piece): void {
    const recorded = kind === 'frame' ? this.unsent.shift() : undefined;
    const { keepAlive = '' } = recorded ?? {};
    if (!recorded || !this.keepsSegments) return void socket.write(keepAlive + bytes, 'latin1');

    const parts = segmentsOf(bytes, recorded.request.cuts);
    if (this.segments.length === 0) void this.writeSegments(socket);
    parts[0] = (this.segments.pop() ?? '') + keepAlive + parts[0];
    this.segments.push(...parts);
  }

  private async writeSegments(socket: Socket): Promise<void> {
    await sleep(0);
    for (const [index, segment] of this.segments.splice(0).entries()) {
      if (index > 0) await sleep(SEGMENT_PAUSE_MS);
      // Waiting for each write keeps them apart while the socket is still connecting.
      await new Promise((written) => socket.write(segment, 'latin1', written));
    }
  }
}
