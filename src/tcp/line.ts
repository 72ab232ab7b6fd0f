import net from 'node:net';
import tls from 'node:tls';
import { ACK, NAK } from '../frames/bytes';
import type { Codec, Decoded } from '../frames/codec';
import { type Direction, hasControlBytes } from '../frames/profile';
import { type Piece, Splitter } from '../frames/splitter';

const DEFAULT_TIMEOUT_MS = 10_000;

export interface LineOptions {
  host: string;
  port: number;
  /** `{}` trusts the usual authorities. */
  tls?: tls.ConnectionOptions;
  /** For one exchange, beside any time for which it asks to be held. */
  timeoutMs?: number;
  /** Is shown each frame and control byte, in both directions, with keys unmasked. */
  watch?: (direction: Direction, piece: Piece) => void;
  /** Puts a piece on the socket in a way of its own, such as in several segments. */
  write?: (socket: net.Socket, piece: Piece) => void;
}

interface Asked {
  request: Decoded;
  reply: Decoded | undefined;
  tries: number;
  timer: NodeJS.Timeout;
  resolve(reply: Decoded): void;
  reject(error: Error): void;
}

/** The terminal's side of one connection. */
export class Line {
  private readonly socket: net.Socket;
  private readonly splitter: Splitter;
  private readonly asked: Asked[] = [];
  private isGreeted: boolean;
  private failure: Error | undefined;

  constructor(
    private readonly codec: Codec,
    private readonly options: LineOptions,
  ) {
    const { host, port } = options;
    this.splitter = new Splitter(codec.profile);
    this.isGreeted = codec.profile.conversation.greeting === '';
    const servername = net.isIP(host) ? undefined : host;
    this.socket = options.tls
      ? tls.connect({ host, port, servername, ...options.tls })
      : net.connect({ host, port });
    this.socket
      .setNoDelay()
      .on('data', (bytes: Buffer) => this.receive(bytes.toString('latin1')))
      .on('error', (error) => this.fail(error))
      .on('end', () => this.fail(new Error(`${host}:${port} closed the connection.`)));
  }

  get isOpen(): boolean {
    return !this.failure;
  }

  /** Resolves when the exchange is over, farewell included. */
  exchange(request: Decoded): Promise<Decoded> {
    if (this.failure) return Promise.reject(this.failure);
    const heldMs = 1000 * (Number(request.values.wait) || 0);
    const timeoutMs = (this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS) + heldMs;
    const giveUp = () => this.fail(new Error(`There was no answer in ${timeoutMs / 1000} s.`));
    return new Promise((resolve, reject) => {
      const timer = setTimeout(giveUp, timeoutMs);
      const asked = { request, reply: undefined, tries: 0, timer, resolve, reject };
      this.asked.push(asked);
      if (this.isGreeted) this.transmit(asked);
    });
  }

  close(): void {
    this.fail(new Error('The connection was closed.'));
  }

  private transmit(asked: Asked): void {
    const { tries } = this.codec.profile.conversation;
    if (++asked.tries > tries) this.fail(new Error(`The request got NAK ${tries} times.`));
    else this.write({ kind: 'frame', bytes: asked.request.frame });
  }

  private write(piece: Piece): void {
    this.options.watch?.('request', piece);
    if (this.options.write) this.options.write(this.socket, piece);
    else this.socket.write(piece.bytes, 'latin1');
  }

  private receive(bytes: string): void {
    const { splitter } = this;
    splitter.push(bytes);
    for (let piece; this.isOpen && (piece = splitter.next());) {
      this.options.watch?.('reply', piece);
      if (piece.kind === 'frame') this.takeReply(piece.bytes);
      else if (piece.kind === 'control') this.takeControl(piece.bytes);
      else if (piece.kind === 'damaged') this.takeDamaged();
    }
    if (splitter.broken) {
      this.fail(new Error(`The reply does not fit the profile: ${splitter.broken}`));
    }
  }

  private takeReply(frame: string): void {
    const { codec } = this;
    const { replyAcks, farewell } = codec.profile.conversation;
    if (replyAcks > 0) this.write({ kind: 'control', bytes: ACK.repeat(replyAcks) });
    const [first] = this.asked;
    if (!first) return;
    // Only a wait is overtaken by later requests.
    const reply = codec.decodeReply(frame, first.request);
    const asked = this.asked.find(({ request }) => codec.answers(reply, request)) ?? first;
    asked.reply = asked === first ? reply : codec.decodeReply(frame, asked.request);
    if (!farewell) this.settle(asked);
  }

  private takeControl(byte: string): void {
    const { greeting, farewell } = this.codec.profile.conversation;
    const [asked] = this.asked;
    if (byte === greeting && !this.isGreeted) {
      this.isGreeted = true;
      if (asked) this.transmit(asked);
    } else if (byte === NAK && asked && !asked.reply) this.transmit(asked);
    else if (byte === farewell && asked?.reply) this.settle(asked);
  }

  private takeDamaged(): void {
    const canAskAgain = hasControlBytes(this.codec.profile.conversation);
    if (canAskAgain) this.write({ kind: 'control', bytes: NAK });
    else this.fail(new Error('The reply has the wrong checksum.'));
  }

  private settle(asked: Asked): void {
    this.asked.splice(this.asked.indexOf(asked), 1);
    clearTimeout(asked.timer);
    asked.resolve(asked.reply!);
    if (this.codec.profile.conversation.oneRequest) this.close();
  }

  private fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    this.socket.destroySoon();
    if (this.asked.length > 0) this.socket.destroy();
    for (const asked of this.asked.splice(0)) {
      clearTimeout(asked.timer);
      asked.reject(error);
    }
  }
}
