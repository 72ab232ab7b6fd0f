// Frames are handled as latin1 strings, one character to a byte, which V8 slices and joins cheaply.
import iconv from 'iconv-lite';
import type { Field, Message, Profile } from './profile';

export type Values = Record<string, string | number | null | undefined>;

export interface Request {
  /** The header's bytes as they came. */
  echo: string;
  /** Absent for an unknown type. */
  message: Message | undefined;
  values: Values;
  /** What is wrong with the frame, naming the field but never its value. */
  problem: string | undefined;
}

const SPACE = 0x20;
const DIGITS = /^\d+$/;

const widthOf = (fields: Field[]) => fields.reduce((sum, field) => sum + field.width, 0);

/** Turns frames into values and back, for any profile. */
export class Codec {
  private readonly headerWidth: number;
  private readonly messages: Map<unknown, Message>;

  constructor(readonly profile: Profile) {
    this.headerWidth = widthOf(profile.header);
    this.messages = new Map(Object.entries(profile.messages));
  }

  /** `frame` is what follows the length. */
  decodeRequest(frame: string): Request {
    const { headerWidth } = this;
    const echo = frame.slice(0, headerWidth).padEnd(headerWidth);
    const values: Values = {};
    let problem = this.decodeFields(echo, 0, this.profile.header, values);
    const message = this.messages.get(values.type);
    if (message) {
      problem ??= this.lengthProblem(frame, message);
      problem ??= this.decodeFields(frame, headerWidth, message.request, values);
    } else {
      problem = `type must be one of ${[...this.messages.keys()].join(', ')}.`;
    }
    return { echo, message, values, problem };
  }

  /** The whole frame, always at full length. Throws if a value does not fit its field. */
  encodeReply({ echo, message }: Request, responseCode: string, values: Values): string {
    let body = echo + this.encodeFields(this.profile.replyHeader, { responseCode });
    if (message) body += this.encodeFields(message.reply, values);
    return String(body.length).padStart(this.profile.lengthDigits, '0') + body;
  }

  private lengthProblem(frame: string, message: Message): string | undefined {
    const expected = this.headerWidth + widthOf(message.request);
    if (frame.length === expected) return undefined;
    const fields = [...this.profile.header, ...message.request];
    const cut = fields.find((_, index) => widthOf(fields.slice(0, index + 1)) > frame.length);
    const where = cut ? `${cut.name} is cut short` : `bytes follow ${fields.at(-1)?.name}`;
    return `${where}: the length is ${frame.length}, and must be ${expected}.`;
  }

  private decodeFields(frame: string, offset: number, fields: Field[], values: Values) {
    let problem: string | undefined;
    let start = offset;
    for (const { name, type, width } of fields) {
      let end = start + width;
      while (end > start && frame.charCodeAt(end - 1) === SPACE) end--;
      const raw = frame.slice(start, end);
      start += width;

      if (type === 'text') values[name] = this.decodeText(raw);
      else if (type !== 'number') values[name] = raw;
      else if (raw.length === width && DIGITS.test(raw)) values[name] = Number(raw);
      else problem ??= `${name} must be ${width} digits.`;
    }
    return problem;
  }

  /** Terminals cut text to the field's width, sometimes through its last character. */
  private decodeText(raw: string): string {
    return iconv.decode(Buffer.from(raw, 'latin1'), this.profile.charset).replace(/\uFFFD$/, '');
  }

  private encodeFields(fields: Field[], values: Values): string {
    let encoded = '';
    for (const { name, type, width } of fields) {
      const value = values[name];
      const bytes = value === undefined || value === null ? '' : this.encodeValue(type, value);
      if (bytes.length > width) throw new Error(`${name} does not fit in ${width} bytes.`);
      encoded += type === 'number' && bytes ? bytes.padStart(width, '0') : bytes.padEnd(width);
    }
    return encoded;
  }

  private encodeValue(type: Field['type'], value: string | number): string {
    const text = String(value);
    if (type === 'time') return text.slice(0, 19).replace(/\D/g, '');
    if (type === 'text') return iconv.encode(text, this.profile.charset).toString('latin1');
    return text;
  }
}
