import type { Socket } from 'node:net';
import type { Codec, Decoded } from '../frames/codec';
import { hasControlBytes, type Operation } from '../frames/profile';
import { type Piece, Splitter } from '../frames/splitter';
import { type Access, Peer } from '../merchants/access';
import type { Address } from '../merchants/networks';
import { Refusal } from '../model/refusal';
import type { Presence } from '../polling/presence';
import type { Log } from '../runtime/log';
import { Handshake, type Wire } from './handshake';
import type { Handler } from './operations';
import { flushSoon } from './outbox';
import type { Replies } from './replies';
import type { CloseReason, Member, Roster } from './roster';
import { hangUp } from './sockets';
import type { Trace } from './trace';
import { type Asker, Turn } from './turn';

// Past these, or while the peer is not reading its replies, we stop reading its requests.
const MAX_IN_FLIGHT = 4096;
const MAX_IN_FLIGHT_OF_STRANGER = 64;
const MAX_WAITS = 20_000;
/** One read can hold thousands of frames that are refused at once, each with a long reply. */
const MAX_UNSENT_BYTES = 64 * 1024;
/** How long a peer has to hang up once its last reply is sent. */
const LINGER_SECONDS = 1;
const KEEP_ALIVE_DELAY_MS = 60_000;
const WRONG_CHECKSUM = 'checksum is wrong.';

export interface Listener {
  codec: Codec;
  handlers: Record<Operation, Handler>;
  replies: Replies;
  roster: Roster;
  trace: Trace;
  access: Access;
  log: Log;
}

/** One TCP connection, which may carry many terminals. Replies keep the order of requests. */
export class Connection implements Member, Wire, Asker {
  readonly peer: Peer;
  private readonly splitter: Splitter;
  private readonly handshake: Handshake | undefined;
  /** For each terminal, the change that its next request must wait for. */
  private changing: Map<string, Promise<unknown>> | undefined;
  private first: Turn | undefined;
  private last: Turn | undefined;
  /** The latest request, if its terminal is traced. */
  private traced: Decoded | undefined;
  private unsent = '';
  private inFlight = 0;
  private waits = 0;
  private isStranger = true;
  private isPaused = false;
  private awaitsDrain = false;
  private state: 'open' | 'finishing' | 'dropped' | 'ended' = 'open';
  private ageSeconds = 0;
  private silentSeconds = 0;
  /** Since a frame began, or since we ended the connection. */
  private stalledSeconds = 0;

  constructor(
    private readonly socket: Socket,
    address: Address | undefined,
    readonly listener: Listener,
  ) {
    const { profile } = listener.codec;
    const { conversation } = profile;
    this.peer = new Peer(address);
    this.splitter = new Splitter(profile);
    if (conversation.oneRequest || hasControlBytes(conversation)) {
      this.handshake = new Handshake(conversation, this);
    }
    listener.roster.add(this);
    socket.on('end', () => this.finish());
    socket.on('close', () => listener.roster.remove(this));
  }

  receive(bytes: string): void {
    // An exchange that has begun is seen through, or the terminal would cancel its sale.
    if (this.state !== 'open' && !(this.handshake && this.isListening)) return;
    this.silentSeconds = 0;
    this.splitter.push(bytes);
    this.readFrames();
  }

  finish(): void {
    if (this.state === 'open') this.state = 'finishing';
    flushSoon(this);
  }

  drop(reason: CloseReason): void {
    if (this.state === 'dropped' || this.state === 'ended') return;
    this.state = 'dropped';
    this.listener.roster.count(reason);
    flushSoon(this);
  }

  evict(reason: CloseReason): void {
    this.drop(reason);
    this.socket.destroy();
  }

  everySecond(): void {
    const { socket } = this;
    const { frameSeconds, idleSeconds } = this.listener.roster.limits;
    // Most connections for one request are gone by now, and are spared its system calls.
    if (++this.ageSeconds === 2) socket.setKeepAlive(true, KEEP_ALIVE_DELAY_MS);
    if (this.state === 'ended') {
      const limit = socket.writableFinished ? LINGER_SECONDS : frameSeconds;
      if (++this.stalledSeconds > limit) socket.destroy();
    } else if (this.splitter.pending > 0 && !this.isPaused && this.state === 'open') {
      if (++this.stalledSeconds > frameSeconds) this.drop('slowFrame');
    } else if (this.inFlight + this.waits === 0 && ++this.silentSeconds > idleSeconds) {
      this.evict('idle');
    }
    if (this.isListening) this.handshake?.everySecond();
  }

  send(bytes: string): void {
    if (this.traced && bytes.length === 1) this.listener.trace.control(this.traced, 'reply', bytes);
    if (this.unsent === '') flushSoon(this);
    this.unsent += bytes;
  }

  flush(): void {
    const { socket, unsent } = this;
    this.unsent = '';
    if (!socket.writable) return;
    if (unsent !== '' && !socket.write(unsent, 'latin1')) this.awaitDrain();
    if (this.isPaused || this.state !== 'open') this.readFrames();
  }

  presence(): Presence {
    if (!this.socket.writable) return 'gone';
    return this.socket.readableEnded ? 'perhaps' : 'here';
  }

  /** Sends this turn's reply as soon as all before it are sent. */
  answered(turn: Turn): void {
    if (this.isStranger) this.recognise(turn.request!);
    // A wait takes its place in the order only when it is over, so it holds up no later reply.
    if (turn.isWait) {
      this.waits -= 1;
      this.enqueue(turn);
    }
    this.sendReady();
  }

  private get isListening(): boolean {
    return this.state === 'open' || this.state === 'finishing';
  }

  private awaitDrain(): void {
    if (this.awaitsDrain) return;
    this.awaitsDrain = true;
    this.socket.once('drain', () => {
      this.awaitsDrain = false;
      this.readFrames();
    });
  }

  private readFrames(): void {
    const { socket, splitter } = this;
    while (this.isListening) {
      if (this.isFull()) {
        this.isPaused = true;
        return void socket.pause();
      }
      const piece = splitter.next();
      if (!piece) break;
      this.stalledSeconds = 0;
      this.take(piece);
      if (splitter.pending === 0 && !this.isPaused) break;
    }
    if (this.isPaused) {
      this.isPaused = false;
      socket.resume();
    }
    if (splitter.broken && this.isListening) {
      const fields = { detail: splitter.broken, address: this.peer.address?.toString() };
      this.listener.log.warn('Closed a connection that sent a malformed frame', fields);
      this.drop('malformed');
    }
    if (this.state !== 'open') this.endIfDone();
  }

  private isFull(): boolean {
    if (this.awaitsDrain || this.unsent.length > MAX_UNSENT_BYTES) return true;
    if (this.isStranger) return this.inFlight + this.waits >= MAX_IN_FLIGHT_OF_STRANGER;
    return this.inFlight >= MAX_IN_FLIGHT || this.waits >= MAX_WAITS;
  }

  private endIfDone(): void {
    if (this.state === 'ended' || this.inFlight + this.waits > 0 || this.unsent !== '') return;
    if (this.state === 'finishing' && this.handshake?.awaitsAck && this.socket.readable) return;
    this.state = 'ended';
    this.stalledSeconds = 0;
    hangUp(this.socket);
  }

  private take({ kind, bytes }: Piece): void {
    const { handshake, listener } = this;
    const { codec, trace } = listener;
    if (kind === 'control') {
      if (this.traced) trace.control(this.traced, 'request', bytes);
      return handshake!.takeControl(bytes);
    }
    if (kind === 'keepAlive') {
      if (!codec.profile.conversation.echoKeepAlives) return;
      this.enqueue(new Turn(this, undefined, bytes));
      return this.sendReady();
    }

    const request = codec.decodeRequest(bytes);
    if (kind === 'damaged') request.problem = WRONG_CHECKSUM;
    this.traced = trace.covers(request) ? request : undefined;
    if (this.traced) trace.request(request);
    if (kind === 'damaged' && hasControlBytes(codec.profile.conversation)) handshake!.takeDamaged();
    else if (!handshake || handshake.takeRequest(bytes)) this.start(request);
  }

  private start(request: Decoded): void {
    const turn = new Turn(this, request, undefined);
    if (turn.isWait) {
      this.waits += 1;
      if (this.isStranger) this.recognise(request);
    } else {
      this.enqueue(turn);
    }
    const { message, problem } = request;
    if (!message || problem) return turn.reject(new Refusal('malformed', problem ?? ''));

    const handler = this.listener.handlers[message.operation];
    const posId = request.values.posId as string;
    const earlier = this.changing?.get(posId);
    const peer = earlier ? this.peer.asOfNow() : this.peer;
    const done = earlier
      ? earlier.then(() => handler.run(peer, posId, request.values, turn))
      : handler.run(peer, posId, request.values, turn);
    if (handler.changes) this.holdBack(posId, done!);
  }

  private holdBack(posId: string, until: Promise<unknown>): void {
    const changing = (this.changing ??= new Map());
    const over: Promise<unknown> = until.then(() => {
      if (changing.get(posId) === over) changing.delete(posId);
      if (this.changing?.size === 0) this.changing = undefined;
    });
    changing.set(posId, over);
  }

  private recognise({ values }: Decoded): void {
    if (!this.listener.access.allows(this.peer, values.posId as string)) return;
    this.isStranger = false;
    this.listener.roster.recognise(this);
  }

  private enqueue(turn: Turn): void {
    if (this.last) this.last.next = turn;
    else this.first = turn;
    this.last = turn;
    this.inFlight += 1;
  }

  private sendReady(): void {
    const { handshake, listener } = this;
    while (this.first?.reply !== undefined) {
      const { request, reply, next } = this.first;
      this.first = next;
      this.inFlight -= 1;
      if (request && listener.trace.covers(request)) listener.trace.reply(request, reply);
      if (request && handshake) handshake.reply(reply);
      else this.send(reply);
    }
    if (!this.first) this.last = undefined;
  }
}
