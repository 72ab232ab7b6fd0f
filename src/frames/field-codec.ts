// One field's bytes and its value. All that depends on the profile is decided once, here.
import iconv from 'iconv-lite';
import { fromHex, toHex } from './bytes';
import { digitsIn, type Field, type Value } from './profile';
import { TimeFormat } from './times';
import { isIdentifier, LONGEST, NUMBERS } from './vocabulary';

/** What `read` gives for bytes that the field cannot hold. */
export const UNREADABLE = Symbol('unreadable');

const DIGITS = /^\d+$/;
const BEYOND_A_BYTE = /[\u0100-\uffff]/;
const ISO_LENGTH = 24;
const MAX_EXACT_DIGITS = 15;

export interface FieldCodec {
  /** As on the wire, less the padding. Absent if the field is blank. */
  text: (bytes: string) => string | undefined;
  read: (bytes: string) => Value | typeof UNREADABLE;
  /** Without the separator. Throws if the value does not fit. */
  write: (value: Value) => string;
  times: TimeFormat | undefined;
}

export function fieldCodec(field: Field, charset: string): FieldCodec {
  const { pattern, zone } = field.time;
  const times = field.format === 'time' ? new TimeFormat(pattern, zone) : undefined;
  const text = textReader(field, charset);
  return { text, times, read: reader(field, text), write: writer(field, charset, times) };
}

const blankOf = (field: Field) =>
  field.separator === undefined ? field.blank.repeat(field.width) : '';

function textReader(field: Field, charset: string): FieldCodec['text'] {
  const { format, source, bcd } = field;
  // Zeros are a value in a number or a code, even where they also stand for none.
  const zerosCount =
    source === 'responseCode' || source === 'type' || format === 'hex' || isNumeric(field);
  const isZeros = field.blank === '0' || (field.blank === '\0' && (bcd || format === 'hex'));
  const blank = zerosCount && isZeros ? '' : blankOf(field);
  const spaces = bcd || format === 'hex' ? '' : blankOf({ ...field, blank: ' ' });

  let convert = (bytes: string) => bytes;
  if (format === 'hex' || bcd) convert = toHex;
  if (format !== 'hex' && field.separator === undefined) {
    const keepsZeros = field.pad === '0' && (bcd || format === 'number');
    const trim = trimmer(field);
    if (!keepsZeros) convert = bcd ? (bytes) => trim(toHex(bytes)) : trim;
  }
  if (format === 'text') {
    const unpad = convert;
    // Terminals cut text to the field's width, sometimes through its last character.
    convert = (bytes) =>
      iconv.decode(Buffer.from(unpad(bytes), 'latin1'), charset).replace(/\uFFFD$/, '');
  }
  return (bytes) => (bytes === blank || bytes === spaces ? undefined : convert(bytes) || undefined);
}

function trimmer({ align, pad }: Field): (text: string) => string {
  const code = pad.charCodeAt(0);
  if (align === 'right') {
    return (text) => {
      let start = 0;
      while (start < text.length && text.charCodeAt(start) === code) start++;
      return text.slice(start);
    };
  }
  return (text) => {
    let end = text.length;
    while (end > 0 && text.charCodeAt(end - 1) === code) end--;
    return text.slice(0, end);
  };
}

const isNumeric = (field: Field) =>
  field.format === 'number' &&
  !isIdentifier(field.source) &&
  (NUMBERS.includes(field.source) || digitsIn(field) <= MAX_EXACT_DIGITS);

function reader(field: Field, textOf: FieldCodec['text']): FieldCodec['read'] {
  if (field.words && field.source === field.name) {
    // Where several of our words share one of the terminal's, the first stands for them all.
    const ours = new Map([...field.words].reverse().map(([word, theirs]) => [theirs, word]));
    return (bytes) => {
      const text = textOf(bytes);
      return text === undefined ? text : (ours.get(text) ?? text);
    };
  }
  if (field.format !== 'number') return textOf;
  const numeric = isNumeric(field);
  return (bytes) => {
    const text = textOf(bytes);
    if (text === undefined) return text;
    if (!DIGITS.test(text)) return UNREADABLE;
    return numeric ? Number(text) : text;
  };
}

function writer(field: Field, charset: string, times: TimeFormat | undefined) {
  const blank = blankOf(field);
  const place = field.bcd || field.format === 'hex' ? packer(field) : padder(field);
  let write = place;
  if (field.format === 'text') write = (text) => place(cutToFit(text, charset, field.width));
  if (times) write = (text) => place(text.length === ISO_LENGTH ? times.write(text) : text);
  if (field.source === 'statusVersion') {
    // Only edits in SQL can take a version past four digits, and a till must still learn its result.
    const highest = 10 ** Math.max(LONGEST.get(field.source)!, digitsIn(field)) - 1;
    write = (version) => place(Number(version) > highest ? String(highest) : version);
  }
  if (field.words) {
    const written = new Map<string, string>();
    const { words } = field;
    const writeWord = write;
    write = (word) => {
      if (!words.has(word)) return writeWord(word);
      if (!written.has(word)) written.set(word, writeWord(words.get(word)!));
      return written.get(word)!;
    };
  }
  return (value: Value) => {
    if (value === undefined || value === null || value === '') return blank;
    return write(typeof value === 'string' ? value : String(value));
  };
}

/** For values that people give. Ours are right already, and are spared this on every poll. */
export function checkValue({ name, format }: Field, value: Value): void {
  const text = String(value ?? '');
  if (format === 'number' && /\D/.test(text)) throw new Error(`${name} must be digits.`);
  if (format !== 'text' && BEYOND_A_BYTE.test(text)) throw new Error(`${name} must be ASCII.`);
}

const tooLong = ({ name, width }: Field) => new Error(`${name} does not fit in ${width} bytes.`);

function padder(field: Field): (bytes: string) => string {
  const { name, width, pad, separator } = field;
  if (separator !== undefined) {
    return (bytes) => {
      if (bytes.length > width) throw tooLong(field);
      if (separator && bytes.includes(separator)) throw new Error(`${name} holds its separator.`);
      return bytes;
    };
  }
  const paddings = new Array<string | undefined>(width + 1).fill(undefined);
  const paddingFor = ({ length }: string) => {
    if (length > width) throw tooLong(field);
    return (paddings[length] ??= pad.repeat(width - length));
  };
  return field.align === 'left'
    ? (bytes) => bytes + paddingFor(bytes)
    : (bytes) => paddingFor(bytes) + bytes;
}

function packer(field: Field): (digits: string) => string {
  const { name, width, pad, align, bcd } = field;
  const allowed = bcd ? DIGITS : /^[\da-f]+$/i;
  return (digits) => {
    if (!allowed.test(digits)) throw new Error(`${name} must be ${bcd ? 'digits' : 'hex'}.`);
    if (digits.length > 2 * width) throw tooLong(field);
    return fromHex(
      align === 'left' ? digits.padEnd(2 * width, pad) : digits.padStart(2 * width, pad),
    );
  };
}

export const encodeText = (text: string, charset: string) =>
  iconv.encode(text, charset).toString('latin1');

/** Cuts between characters, never through one. */
function cutToFit(text: string, charset: string, width: number): string {
  let bytes = '';
  for (const character of text.normalize()) {
    const next = encodeText(character, charset);
    if (bytes.length + next.length > width) break;
    bytes += next;
  }
  return bytes;
}
