import type { Codec, Decoded } from '../frames/codec';
import { hasControlBytes, type Message, messageFor } from '../frames/profile';
import type { Operation, Values } from '../frames/profile';
import { presentTime } from '../frames/times';
import { meaningOf, SUCCESS } from '../frames/vocabulary';
import { Line, type LineOptions } from './line';

export interface ClientOptions extends LineOptions {
  /** Sent first on every new connection, if the profile can sign on. */
  signOn?: { posId: string; key: string };
}

export interface Exchange {
  request: Decoded;
  reply: Decoded;
}

/**
 * A terminal, for any profile. It connects when it has something to send and no open connection.
 * Requests overlap where the conversation allows it, and take turns where it does not.
 */
export class TerminalClient {
  private line: Line | undefined;
  private signingOn: Promise<void> | undefined;
  private lastInLine: Promise<unknown> = Promise.resolve();
  private seq = 0;

  constructor(
    private readonly codec: Codec,
    private readonly options: ClientOptions,
  ) {}

  /** Fills in `seq` and times unless they are given. A refusal is a reply, not a rejection. */
  async ask(typeOrOperation: string, values: Values): Promise<Exchange> {
    return this.send(this.frameOf(typeOrOperation, values));
  }

  /** Sends a whole frame as it is. Rejects if the connection fails or the reply is late. */
  send(frame: string): Promise<Exchange> {
    const { conversation } = this.codec.profile;
    if (!conversation.oneRequest && !hasControlBytes(conversation)) return this.exchange(frame);
    const result = this.lastInLine.then(() => this.exchange(frame));
    this.lastInLine = result.catch(() => {});
    return result;
  }

  close(): void {
    this.line?.close();
  }

  private async exchange(frame: string): Promise<Exchange> {
    if (!this.line?.isOpen) {
      this.line = new Line(this.codec, this.options);
      this.signingOn = this.signOn(this.line);
    }
    const { line } = this;
    await this.signingOn;
    const request = this.codec.decodeRequest(frame);
    return { request, reply: await line.exchange(request) };
  }

  private async signOn(line: Line): Promise<void> {
    const { codec, options } = this;
    if (!options.signOn || !messageFor(codec.profile, 'signOn')) return;
    const reply = await line.exchange(codec.decodeRequest(this.frameOf('signOn', options.signOn)));
    if (reply.values.responseCode === SUCCESS) return;
    line.close();
    throw new Error(
      `The sign-on was answered with ${reply.values.responseCode}: ${meaningOf(reply.values)}.`,
    );
  }

  private frameOf(typeOrOperation: string, values: Values): string {
    const message = findMessage(this.codec, typeOrOperation);
    const usual: Values = {};
    for (const { name, format, width, bcd } of message.request) {
      if (format === 'time') usual[name] = presentTime();
      if (name === 'seq') usual.seq = ++this.seq % 10 ** Math.min(9, width * (bcd ? 2 : 1));
    }
    return this.codec.encodeRequest(message.type, { ...usual, ...values });
  }
}

export function findMessage({ profile }: Codec, typeOrOperation: string): Message {
  const message =
    profile.messages.get(typeOrOperation) ?? messageFor(profile, typeOrOperation as Operation);
  if (message) return message;
  const known = [...profile.messages.values()].map((one) => `${one.type} (${one.operation})`);
  throw new Error(`The profile has no request ${typeOrOperation}. It has ${known.join(', ')}.`);
}
