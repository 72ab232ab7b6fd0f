import { fromHex } from './bytes';
import { type EnvelopeLayout, MAX_FRAME_BYTES, type Part } from './profile';

const sumOf = (parts: Part[]) => parts.reduce((sum, part) => sum + part.width, 0);

/** What surrounds a frame's content, which is its header and body. */
export class Envelope {
  /** The bytes before and after the body. */
  readonly before: number;
  readonly after: number;
  /** The size of a frame with no content. */
  readonly overhead: number;
  readonly maxContent: number;
  /** Of a header that stands apart from the body. */
  private readonly headerWidth: number;
  private readonly headerAt: number;
  private readonly lengthAt: number;
  private readonly lengthWidth: number;
  /** What the length counts beside the body. */
  private readonly counted: number;
  /** Offsets from the frame's start, or, where negative, from its end. */
  private readonly markers: { at: number; code: number; name: string }[];
  private readonly checksumAt: number;
  private readonly checked: { start: number; fromEnd: number };
  /** With no length, the byte that ends the body. */
  private readonly terminator: string;
  private readonly lengths = new Map<number, string>();

  constructor(private readonly layout: EnvelopeLayout) {
    const { parts, length, checksum } = layout;
    const indexOf = (name: string) => parts.findIndex((part) => part.name === name);
    const body = indexOf('body');
    const offsetOf = (index: number) =>
      index <= body ? sumOf(parts.slice(0, index)) : -sumOf(parts.slice(index));

    this.before = offsetOf(body);
    this.after = sumOf(parts.slice(body));
    this.headerAt = offsetOf(indexOf('header'));
    this.headerWidth = parts[indexOf('header')]?.width ?? 0;
    this.overhead = this.before + this.after - this.headerWidth;
    this.lengthAt = offsetOf(indexOf('length'));
    this.lengthWidth = parts[indexOf('length')]?.width ?? 0;
    this.counted = length ? sumOf(parts.slice(length.from, length.to + 1)) : 0;
    this.checksumAt = offsetOf(indexOf('checksum'));
    this.checked = {
      start: offsetOf(checksum?.from ?? 0),
      fromEnd: sumOf(parts.slice((checksum?.to ?? 0) + 1)),
    };
    this.terminator = parts[body + 1]?.byte ?? '';
    this.markers = parts.flatMap(({ name, byte }, index) =>
      byte ? [{ at: offsetOf(index), code: byte.charCodeAt(0), name }] : [],
    );
    const base = length?.encoding === 'ascii' ? 10 : length?.encoding === 'bcd' ? 100 : 256;
    const maxBody = length ? base ** this.lengthWidth - 1 - this.counted : Infinity;
    this.maxContent = Math.min(maxBody + this.headerWidth, MAX_FRAME_BYTES - this.overhead);
  }

  /** The size of the frame at `start`; 0 until it is all there; or why there can be no frame. */
  measure(stream: string, start: number): number | string {
    for (const { at, code, name } of this.markers) {
      if (at < 0 || start + at >= stream.length) break;
      if (stream.charCodeAt(start + at) !== code) return `${name} must stand at offset ${at}.`;
    }
    const body = this.layout.length ? this.readLength(stream, start) : this.findEnd(stream, start);
    if (typeof body !== 'number') return body ?? 0;
    const size = this.before + body + this.after;
    if (size > MAX_FRAME_BYTES) return `a frame must be at most ${MAX_FRAME_BYTES} bytes.`;
    if (start + size > stream.length) return 0;
    for (const { at, code, name } of this.markers) {
      if (at < 0 && stream.charCodeAt(start + size + at) !== code) {
        return `${name} is not where the frame should end.`;
      }
    }
    return size;
  }

  isIntact(frame: string): boolean {
    if (!this.layout.checksum) return true;
    return this.checksumOf(frame) === frame.charCodeAt(frame.length + this.checksumAt);
  }

  contentOf(frame: string): string {
    const body = frame.slice(this.before, frame.length - this.after);
    if (this.headerWidth === 0) return body;
    return frame.slice(this.headerAt, this.headerAt + this.headerWidth) + body;
  }

  /** Where a byte of the content stands in the frame. */
  offsetOf(inContent: number): number {
    const { headerWidth } = this;
    return inContent + (inContent < headerWidth ? this.headerAt : this.before - headerWidth);
  }

  seal(content: string): string {
    if (content.length > this.maxContent) throw new Error('The frame is too long for its length.');
    const { headerWidth } = this;
    const body = headerWidth === 0 ? content : content.slice(headerWidth);
    if (!this.layout.length && body.includes(this.terminator)) {
      throw new Error('A field holds the byte that ends the frame.');
    }
    let frame = '';
    for (const { name, byte } of this.layout.parts) {
      if (byte) frame += byte;
      else if (name === 'body') frame += body;
      else if (name === 'length') frame += this.lengthBytes(body.length + this.counted);
      else if (name === 'header') frame += content.slice(0, headerWidth);
      else frame += '\0';
    }
    return this.withChecksum(frame);
  }

  /** The same frame with the right checksum. */
  withChecksum(frame: string): string {
    if (!this.layout.checksum) return frame;
    const at = frame.length + this.checksumAt;
    const checksum = String.fromCharCode(this.checksumOf(frame));
    return frame.slice(0, at) + checksum + frame.slice(at + 1);
  }

  private checksumOf(frame: string): number {
    const { algorithm, or } = this.layout.checksum!;
    const end = frame.length - this.checked.fromEnd;
    let result = 0;
    if (algorithm === 'xor') {
      for (let at = this.checked.start; at < end; at++) result ^= frame.charCodeAt(at);
    } else {
      for (let at = this.checked.start; at < end; at++) result += frame.charCodeAt(at);
    }
    return (result & 0xff) | or;
  }

  /** The body's size. A wrong digit is found as soon as it comes. */
  private readLength(stream: string, start: number): number | string | undefined {
    const { encoding } = this.layout.length!;
    let length = 0;
    for (let index = 0; index < this.lengthWidth; index++) {
      const at = start + this.lengthAt + index;
      if (at >= stream.length) return undefined;
      const byte = stream.charCodeAt(at);
      if (encoding === 'ascii') {
        if (byte < 0x30 || byte > 0x39) return 'length must be digits.';
        length = length * 10 + byte - 0x30;
      } else if (encoding === 'bcd') {
        if (byte >> 4 > 9 || (byte & 15) > 9) return 'length must be BCD digits.';
        length = length * 100 + (byte >> 4) * 10 + (byte & 15);
      } else {
        length = encoding === 'big-endian' ? length * 256 + byte : length + byte * 256 ** index;
      }
    }
    // Even where a length counts itself, zero is the usual keep-alive.
    if (length === 0 && this.overhead === this.lengthWidth) return 0;
    return length < this.counted ? 'length is less than the envelope.' : length - this.counted;
  }

  private findEnd(stream: string, start: number): number | undefined {
    const end = stream.indexOf(this.terminator, start + this.before);
    if (end >= 0) return end - start - this.before;
    return stream.length - start > MAX_FRAME_BYTES ? MAX_FRAME_BYTES : undefined;
  }

  private lengthBytes(length: number): string {
    let bytes = this.lengths.get(length);
    if (bytes === undefined) this.lengths.set(length, (bytes = this.encodeLength(length)));
    return bytes;
  }

  private encodeLength(length: number): string {
    const { encoding } = this.layout.length!;
    if (encoding === 'ascii') return String(length).padStart(this.lengthWidth, '0');
    const digits = length.toString(encoding === 'bcd' ? 10 : 16);
    const bytes = fromHex(digits.padStart(2 * this.lengthWidth, '0'));
    return encoding === 'little-endian' ? [...bytes].reverse().join('') : bytes;
  }
}

const envelopes = new WeakMap<EnvelopeLayout, Envelope>();

/** One for each profile, however many connections use it. */
export function envelopeOf(layout: EnvelopeLayout): Envelope {
  if (!envelopes.has(layout)) envelopes.set(layout, new Envelope(layout));
  return envelopes.get(layout)!;
}
