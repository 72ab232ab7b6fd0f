import type { Socket } from 'node:net';
import type { Codec, Decoded as Request } from '../frames/codec';
import type { Operation, Values } from '../frames/profile';
import { Splitter } from '../frames/splitter';
import { Peer } from '../merchants/access';
import { parseAddress } from '../merchants/networks';
import { Refusal } from '../model/refusal';
import type { Presence } from '../polling/wait-service';
import type { Log } from '../runtime/log';
import type { Handler } from './operations';

/** Past this, or while the peer is not reading its replies, we stop reading its requests. */
const MAX_IN_FLIGHT = 4096;
/** How long a peer has to read its last replies and hang up. */
const LINGER_MS = 2000;

export interface Listener {
  codec: Codec;
  handlers: Record<Operation, Handler>;
  log: Log;
}

/** A place in the order of replies. */
interface Slot {
  reply: string | undefined;
  next: Slot | undefined;
}

/** One TCP connection, which may carry many terminals. Replies keep the order of requests. */
export class Connection {
  private readonly peer: Peer;
  private readonly splitter: Splitter;
  /** For each terminal, the change that its next request must wait for. */
  private readonly changing = new Map<string, Promise<unknown>>();
  private first: Slot | undefined;
  private last: Slot | undefined;
  private inFlight = 0;
  private held = 0;
  private paused = false;
  private finishing = false;

  constructor(
    private readonly socket: Socket,
    private readonly listener: Listener,
  ) {
    this.peer = new Peer(parseAddress(socket.remoteAddress));
    this.splitter = new Splitter(listener.codec.profile);
    socket.on('data', (bytes: Buffer) => {
      if (this.finishing) return;
      this.splitter.push(bytes.toString('latin1'));
      this.readFrames();
    });
    socket.on('drain', () => this.readFrames());
    socket.on('end', () => this.finish());
    // A reset is the peer's business, and 'close' follows it.
    socket.on('error', () => {});
  }

  /** Answers the requests that have arrived, and then closes. */
  finish(): void {
    this.finishing = true;
    this.readFrames();
  }

  private readFrames(): void {
    const { socket, splitter } = this;
    if (!socket.writable) return;
    while (this.inFlight < MAX_IN_FLIGHT && !socket.writableNeedDrain) {
      const frame = splitter.next();
      if (frame === undefined) return this.awaitMore();
      this.accept(frame.bytes, frame.kind === 'keepAlive');
    }
    this.paused = true;
    socket.pause();
  }

  private awaitMore(): void {
    const { socket } = this;
    if (this.paused) {
      this.paused = false;
      socket.resume();
    }
    if (this.splitter.broken && !this.finishing) {
      this.finishing = true;
      const fields = { detail: 'length must be digits.', address: socket.remoteAddress };
      this.listener.log.warn('Closed a connection that sent a malformed frame', fields);
    }
    if (this.finishing && this.inFlight + this.held === 0) {
      socket.end();
      setTimeout(() => socket.destroy(), LINGER_MS).unref();
    }
  }

  private accept(frame: string, isKeepAlive: boolean): void {
    const { codec } = this.listener;
    if (isKeepAlive) {
      const slot = this.reserve();
      return queueMicrotask(() => this.fill(slot, frame));
    }
    const request = codec.decodeRequest(frame);
    const result = this.dispatch(request);
    if (request.message?.operation !== 'wait') return this.replyWith(result, request);

    // A wait takes its place in the order only when it is over, so it holds up no later reply.
    this.held += 1;
    const release = () => {
      this.held -= 1;
      this.replyWith(result, request);
    };
    result.then(release, release);
  }

  private reserve(): Slot {
    const slot: Slot = { reply: undefined, next: undefined };
    if (this.last) this.last.next = slot;
    else this.first = slot;
    this.last = slot;
    this.inFlight += 1;
    return slot;
  }

  private replyWith(result: Promise<object>, request: Request): void {
    const slot = this.reserve();
    result.then(
      (values) => this.answer(slot, request, values as Values),
      (error) => this.refuse(slot, request, error),
    );
  }

  private readonly presence = (): Presence => {
    if (!this.socket.writable) return 'gone';
    return this.finishing ? 'perhaps' : 'here';
  };

  private dispatch({ message, values, problem }: Request): Promise<object> {
    if (!message || problem) return Promise.reject(new Refusal('malformed', problem ?? ''));
    const { changing, peer } = this;
    const handler = this.listener.handlers[message.operation];
    const posId = values.posId as string;
    const earlier = changing.size > 0 ? changing.get(posId) : undefined;
    const asker = earlier ? peer.asOfNow() : peer;
    const run = () => handler.run(asker, posId, values, this.presence);
    const result = earlier ? earlier.then(run) : run();

    if (handler.changes) {
      const forget = () => changing.get(posId) === settled && changing.delete(posId);
      const settled: Promise<unknown> = result.then(forget, forget);
      changing.set(posId, settled);
    }
    return result;
  }

  private answer(slot: Slot, request: Request, values: Values): void {
    let reply;
    try {
      reply = this.listener.codec.encodeReply(request, { responseCode: '0000', ...values });
    } catch (error) {
      return this.refuse(slot, request, error);
    }
    this.fill(slot, reply);
  }

  private refuse(slot: Slot, request: Request, error: unknown): void {
    const { log } = this.listener;
    const { kind, message, responseCode, payment } = log.refusalFor(error);
    if (kind === 'malformed') {
      // A frame has no room for the reason. A misplaced key could be in any field, so none is shown.
      const { operation } = request.message ?? {};
      const address = this.socket.remoteAddress;
      log.warn('Refused a malformed frame', { detail: message, operation, address });
    }
    this.answer(slot, request, { ...payment, responseCode });
  }

  private fill(slot: Slot, reply: string): void {
    slot.reply = reply;
    let ready = '';
    while (this.first?.reply !== undefined) {
      ready += this.first.reply;
      this.first = this.first.next;
      this.inFlight -= 1;
    }
    if (!this.first) this.last = undefined;

    const { socket } = this;
    if (ready === '' || !socket.writable) return;
    // A concentrator's replies come in bursts, which then share one system call.
    if (this.first && !socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(ready, 'latin1');
    if (this.paused || this.finishing) this.readFrames();
  }
}
