import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../capture/events';
import type { Decoded } from '../frames/codec';
import { maskKeys } from '../frames/mask';
import { hasControlBytes, LOOKUPS, type Operation } from '../frames/profile';
import { hasSucceeded, isRefusal, saysTryAgain } from '../frames/vocabulary';
import { reasonOf, StartFailure } from '../runtime/failure';
import type { LineOptions } from '../tcp/line';
import { compareReplies, type Difference, WHOLE_EXCHANGE } from './compare';
import { findPayments, inCausalOrder, type Payment } from './payments';
import type { SandboxApi } from './sandbox-api';
import { runInOrder, type Task } from './schedule';
import type { Exchange, Script } from './script';
import { Stagehand } from './stagehand';
import { changesTo, type Names, Numbers, substitutesIn } from './translation';
import { Wire } from './wire';

export interface Target {
  line: LineOptions & { timeoutMs: number };
  /** Present if replay may set the gateway up. */
  sandbox?: SandboxApi;
  /** By terminal, for a gateway that it may not. */
  keys?: Map<string, string>;
  allowWrites?: boolean;
}

export interface Manner {
  speed?: number;
  segments?: boolean;
  ignore?: string[];
}

export interface Outcome {
  exchange: Exchange;
  /** Masked. Absent if no reply came. */
  replayed: Decoded | undefined;
  replyMs: number;
  differences: Difference[];
}

const HARMLESS: (Operation | undefined)[] = [...LOOKUPS, 'echo', 'signOn'];
const RETRY_MS = 200;
/** After this many in a row, the rest would only wait out their time-outs too. */
const MAX_UNANSWERED = 5;
/** The gateway was reached, and hung up. Any other system error means that it was not. */
const HANG_UPS = [undefined, 'ECONNRESET', 'EPIPE'];

/** Sends one script to one target. */
export class Player {
  private readonly numbers = new Numbers();
  private readonly payments: Map<Exchange, Payment>;
  private readonly exchanges: Exchange[];
  private readonly stagehand: Stagehand | undefined;
  private readonly wires = new Map<Connection, Wire>();
  private readonly outcomes = new Map<Exchange, Outcome>();
  private readonly ignored: Set<string>;
  private unanswered = 0;

  constructor(
    private readonly script: Script,
    private readonly target: Target,
    private readonly manner: Manner,
  ) {
    this.payments = findPayments(script.exchanges);
    const payments = new Set(this.payments.values());
    this.exchanges = inCausalOrder(script.exchanges, payments);
    this.stagehand =
      target.sandbox &&
      new Stagehand(target.sandbox, script.codec, this.numbers, this.exchanges, payments);
    this.ignored = new Set(manner.ignore?.map((name) => name.toLowerCase()));
  }

  /** Resolves to the outcomes in the order of the recorded replies. */
  async play(onProgress: (exchanges: number) => void): Promise<Outcome[]> {
    try {
      await runInOrder(this.tasks(onProgress));
    } finally {
      for (const wire of this.wires.values()) wire.close();
      await this.target.sandbox?.retire();
    }
    this.script.notes.push(...[...(this.stagehand?.notes ?? [])].sort());
    const outcomes = this.script.exchanges.flatMap((exchange) => this.outcomes.get(exchange) ?? []);
    const isShutOut = ({ replayed, differences }: Outcome) =>
      replayed && differences.length > 0 && isRefusal(replayed.values, 'unauthenticated');
    if (!this.stagehand && outcomes.some(isShutOut)) {
      this.script.notes.push('The target did not let a terminal in. Give its key with --keys.');
    }
    return outcomes;
  }

  private *tasks(onProgress: (exchanges: number) => void): Iterable<Task> {
    const { speed } = this.manner;
    const startMs = this.exchanges[0]?.request.atMs ?? 0;
    const last = new Map(this.exchanges.map((exchange) => [exchange.request.connection, exchange]));
    for (const batch of this.batches()) {
      const { connection, atMs } = batch[0]!.request;
      const subjects = batch.flatMap((exchange) => [exchange.posId, this.payments.get(exchange)]);
      yield {
        shares: [connection, ...subjects.filter(Boolean)],
        notBeforeMs: speed && atMs ? (atMs - startMs) / speed : 0,
        run: async () => {
          await this.playBatch(batch.filter((exchange) => this.maySend(exchange)));
          if (batch.includes(last.get(connection)!)) {
            this.wires.get(connection)?.close();
            this.wires.delete(connection);
          }
          onProgress(batch.length);
        },
      };
    }
  }

  /** Requests that shared a segment go together, unless one must see what follows from another. */
  private *batches(): Iterable<Exchange[]> {
    const { conversation } = this.script.codec.profile;
    const mayJoin =
      this.manner.segments && !conversation.oneRequest && !hasControlBytes(conversation);
    const batch: Exchange[] = [];
    for (const exchange of this.exchanges) {
      const { joined, connection } = exchange.request;
      const payment = this.payments.get(exchange);
      const isApart = (other: Exchange) =>
        other.request.connection !== connection ||
        (payment && this.payments.get(other) === payment);
      if (batch.length > 0 && (!mayJoin || !joined || batch.some(isApart))) yield batch.splice(0);
      batch.push(exchange);
    }
    if (batch.length > 0) yield batch;
  }

  private maySend(exchange: Exchange): boolean {
    const reason = this.reasonToSkip(exchange);
    if (reason) this.script.skipped.add(reason);
    return !reason;
  }

  private reasonToSkip({ operation, posId, answered }: Exchange): string | undefined {
    const { sandbox, allowWrites, keys } = this.target;
    if (this.unanswered >= MAX_UNANSWERED) return 'not sent, as the target stopped answering';
    if (sandbox) return undefined;
    if (!allowWrites && !HARMLESS.includes(operation)) return 'not sent without --allow-writes';
    const needsKey = operation === 'signOn' && hasSucceeded(answered);
    return needsKey && !keys?.has(posId!) ? 'a sign-on with no key in --keys' : undefined;
  }

  private async playBatch(batch: Exchange[]): Promise<void> {
    const prepared: [Exchange, Names][] = [];
    for (const exchange of batch) {
      const names = await this.stagehand?.prepare(exchange, this.payments.get(exchange));
      prepared.push([exchange, names ?? { key: this.target.keys?.get(exchange.posId!) }]);
    }
    await Promise.all(prepared.map(([exchange, names]) => this.playOne(exchange, names)));
  }

  private async playOne(exchange: Exchange, names: Names): Promise<void> {
    const { codec } = this.script;
    const payment = this.payments.get(exchange);
    const changes = changesTo(exchange, { ...names, transactionNo: this.numbers.of(payment) });
    const request = codec.decodeRequest(codec.rewrite(exchange.request.decoded!, changes));
    const wire = this.wireOf(exchange.request.connection);
    const { keepAlives, acks } = wire;
    const startMs = performance.now();
    const answer = await this.ask(wire, request, exchange);
    const replyMs = performance.now() - startMs;

    let replayed;
    let differences: Difference[];
    if (typeof answer === 'string') {
      differences = [{ field: WHOLE_EXCHANGE.reply, recorded: 'a reply', replayed: answer }];
    } else {
      replayed = codec.decodeReply(maskKeys(codec, answer.frame), request);
      if (payment && exchange.operation === 'create') {
        this.numbers.learn(payment, replayed.values.transactionNo);
      }
      const substitutes = substitutesIn(exchange, payment, {
        ...names,
        transactionNo: this.numbers.of(payment),
      });
      differences = compareReplies(codec, exchange.reply.decoded!, replayed, substitutes);
      if (exchange.keepAlive && wire.keepAlives === keepAlives) {
        differences.push({ field: WHOLE_EXCHANGE.keepAlive, recorded: 'echoed', replayed: null });
      }
      if (codec.profile.conversation.acknowledge && wire.acks === acks) {
        differences.push({ field: WHOLE_EXCHANGE.ack, recorded: 'ACK', replayed: null });
      }
    }
    differences = differences.filter(({ field }) => !this.ignored.has(field.toLowerCase()));
    this.outcomes.set(exchange, { exchange, replayed, replyMs, differences });
  }

  /** Resolves to the reply, or to why there is none. "Try again" is obeyed, up to the time-out. */
  private async ask(wire: Wire, request: Decoded, exchange: Exchange): Promise<Decoded | string> {
    const { host, port, timeoutMs } = this.target.line;
    try {
      for (const endMs = performance.now() + timeoutMs; ; await sleep(RETRY_MS)) {
        const reply = await wire.send(request, exchange);
        this.unanswered = 0;
        if (!saysTryAgain(reply.values) || performance.now() > endMs) return reply;
      }
    } catch (error) {
      if (!HANG_UPS.includes((error as NodeJS.ErrnoException).code)) {
        throw new StartFailure(`The target ${host}:${port} cannot be reached: ${reasonOf(error)}`);
      }
      this.unanswered += 1;
      // The throw-away sandbox has another port on each run, and reports should not differ by that.
      return reasonOf(error).replace(`${host}:${port}`, 'The gateway');
    }
  }

  private wireOf(connection: Connection): Wire {
    if (!this.wires.has(connection)) {
      const { script, target, manner } = this;
      this.wires.set(connection, new Wire(script.codec, target.line, manner.segments ?? false));
    }
    return this.wires.get(connection)!;
  }
}
