import { type Envelope, envelopeOf } from './envelope';
import { checkValue, fieldCodec, UNREADABLE } from './field-codec';
import type { Direction, Field, Format, Message, Profile, Value, Values } from './profile';
import { possibleCodes } from './shared-codes';
import { type ReplyWriter, replyWriters, type Step, type Writer, writerOf } from './writers';

export interface Decoded {
  direction: Direction;
  frame: string;
  /** The frame less its envelope. */
  content: string;
  type: string | undefined;
  /** Absent for an unknown type. */
  message: Message | undefined;
  /** In our words. A blank field is undefined, and a time is as the terminal writes it. */
  values: Values;
  /** What is wrong with the frame, naming the field but never its value. */
  problem: string | undefined;
  /** Each field's bytes, less its separator, as far as the frame goes. */
  raw: string[];
}

export interface PlacedField {
  name: string;
  role: Field['role'];
  format: Format;
  /** In the whole frame. */
  offset: number;
  length: number;
  /** As on the wire, less the padding. */
  text: string;
  value: Value;
  /** In ISO 8601, if the field holds a real time. */
  instant: string | undefined;
}

/** How one type's frames are read and written. */
interface Plan {
  steps: Record<Direction, Step[]>;
  request: Writer[];
  reply: ReplyWriter[];
}

/** Turns whole frames into values and back, in both directions, for any profile. */
export class Codec {
  readonly envelope: Envelope;
  private readonly plans = new Map<Message | undefined, Plan>();
  private readonly headerPlan: Plan;
  private readonly byReplyType = new Map<unknown, Message>();

  constructor(readonly profile: Profile) {
    this.envelope = envelopeOf(profile.envelope);
    this.headerPlan = this.plan(profile.header, undefined);
    this.plans.set(undefined, this.headerPlan);
    for (const message of [...profile.messages.values()].reverse()) {
      this.plans.set(message, this.plan(message, message));
      this.byReplyType.set(message.replyType, message);
    }
  }

  decodeRequest(frame: string): Decoded {
    return this.decode('request', frame, undefined);
  }

  /** The request settles the layout where replies have no type, or share one. */
  decodeReply(frame: string, request?: Decoded): Decoded {
    return this.decodeReplyTo(request?.message, frame);
  }

  /** With no request to go by: the frame as a reply that is right in every field, if it is one. */
  recogniseReply(frame: string): Decoded | undefined {
    const usual = this.decodeReply(frame);
    for (const message of this.profile.messages.values()) {
      if ((usual.type ?? message.replyType) !== message.replyType) continue;
      const reply = message === usual.message ? usual : this.decodeReplyTo(message, frame);
      if (!reply.problem) return reply;
    }
    return undefined;
  }

  /** Throws if a value does not fit its field. Only text is cut to fit. */
  encodeRequest(type: string, values: Values): string {
    const message = this.profile.messages.get(type);
    if (!message) throw new Error(this.unknownType());
    for (const field of message.request) {
      if (field.role === 'value') checkValue(field, values[field.name]);
    }
    const fields = this.plans.get(message)!.request.map((write) => write(values));
    return this.envelope.seal(fields.join(''));
  }

  /** Always at full length. `values` holds the `responseCode`. Throws as `encodeRequest` does. */
  encodeReply(request: Decoded, values: Values): string {
    let content = '';
    for (const write of this.plans.get(request.message)!.reply) content += write(values, request);
    return this.envelope.seal(content);
  }

  /** Whether the reply is of this request's type, and echoes its fields. */
  answers(reply: Decoded, request: Decoded): boolean {
    if (reply.message !== request.message) return false;
    return this.stepsOf(reply).every(
      ({ role, name, source }) => role !== 'echo' || reply.values[name] === request.values[source],
    );
  }

  fieldsOf(decoded: Decoded): PlacedField[] {
    const steps = this.stepsOf(decoded);
    let at = 0;
    return decoded.raw.map((bytes, index) => {
      const { name, role, format, separator, codec } = steps[index]!;
      const offset = this.envelope.offsetOf(at);
      at += bytes.length + (separator?.length ?? 0);
      const text = codec.text(bytes) ?? '';
      const value = role === 'constant' || role === 'filler' ? text : decoded.values[name];
      const instant = codec.times?.read(text);
      return { name, role, format, offset, length: bytes.length, text, value, instant };
    });
  }

  /** The same frame with other values in some fields. No other byte of its content changes. */
  rewrite(decoded: Decoded, values: Values): string {
    const steps = this.stepsOf(decoded);
    const { content } = decoded;
    let rewritten = '';
    let at = 0;
    decoded.raw.forEach((bytes, index) => {
      const { name, width, separator, codec } = steps[index]!;
      const isWhole = separator !== undefined || bytes.length === width;
      rewritten += isWhole && Object.hasOwn(values, name) ? codec.write(values[name]) : bytes;
      at += bytes.length;
      rewritten += content.slice(at, (at += separator?.length ?? 0));
    });
    return this.envelope.seal(rewritten + content.slice(at));
  }

  private stepsOf({ message, direction }: Decoded): Step[] {
    return this.plans.get(message)!.steps[direction];
  }

  private decodeReplyTo(expected: Message | undefined, frame: string): Decoded {
    const reply = this.decode('reply', frame, expected);
    const { message, values } = reply;
    if (message && values.responseCode) values.responseCode = possibleCodes(message, values)[0];
    return reply;
  }

  private decode(direction: Direction, frame: string, expected: Message | undefined): Decoded {
    const content = this.envelope.contentOf(frame);
    const decoded: Decoded = {
      direction,
      frame,
      content,
      type: undefined,
      message: undefined,
      values: {},
      problem: undefined,
      raw: [],
    };
    const bodyAt = readFields(content, 0, this.headerPlan.steps[direction], decoded);
    const type = (decoded.type = decoded.values.type as string | undefined);
    if (direction === 'request') decoded.message = this.profile.messages.get(type!);
    else if (expected && (type ?? expected.replyType) === expected.replyType) {
      decoded.message = expected;
    } else decoded.message = this.byReplyType.get(type) ?? this.profile.messages.get(type!);

    if (!decoded.message) {
      decoded.problem = this.unknownType();
    } else if (bodyAt >= 0) {
      const steps = this.stepsOf(decoded);
      const end = readFields(content, bodyAt, steps, decoded);
      if (end >= 0 && end < content.length) {
        decoded.problem ??= `${content.length - end} bytes follow ${steps.at(-1)!.name}.`;
      }
    }
    return decoded;
  }

  private unknownType(): string {
    return `type must be one of ${[...this.profile.messages.keys()].join(', ')}.`;
  }

  private plan(fields: Record<Direction, Field[]>, message: Message | undefined): Plan {
    const stepOf = (field: Field) => ({ ...field, codec: fieldCodec(field, this.profile.charset) });
    const request = fields.request.map(stepOf);
    const reply = fields.reply.map(stepOf);
    return {
      steps: { request, reply },
      request: request.map((step) => writerOf(step, message?.type)),
      reply: replyWriters(reply, request, message?.replyType),
    };
  }
}

/** Reads the steps that `decoded` lacks. Returns where they end, or -1 if the content ends first. */
function readFields(content: string, start: number, steps: Step[], decoded: Decoded): number {
  const { raw, values } = decoded;
  let at = start;
  for (let index = raw.length; index < steps.length; index++) {
    const { name, role, width, separator, codec, bytes: constant } = steps[index]!;
    let bytes;
    if (separator === undefined) {
      raw.push((bytes = content.slice(at, at + width)));
      if (bytes.length < width) {
        decoded.problem ??= `${name} is cut short: it has ${bytes.length} of ${width} bytes.`;
        return -1;
      }
      at += width;
    } else {
      // Terminals leave out the last separator, and empty fields at the end.
      const found = separator === '' ? -1 : content.indexOf(separator, at);
      raw.push((bytes = content.slice(at, found < 0 ? undefined : found)));
      if (bytes.length > width) decoded.problem ??= `${name} is longer than ${width} bytes.`;
      at = found < 0 ? content.length : found + 1;
    }

    if (role === 'constant') {
      if (bytes !== constant) decoded.problem ??= `${name} is not the profile's constant.`;
    } else if (role !== 'filler') {
      const value = codec.read(bytes);
      if (value === UNREADABLE) decoded.problem ??= `${name} must be digits.`;
      else values[name] = value;
    }
  }
  return at;
}
