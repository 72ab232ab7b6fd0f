// From a field as a profile writes it to one with every default filled in, checked on its own.
import { parseByte } from './bytes';
import { checkWidth } from './check-width';
import { encodeText } from './field-codec';
import { type Direction, type Field, type Format, MAX_FRAME_BYTES } from './profile';
import type { FieldEntry, ProfileFile } from './profile-schema';
import { isTimeZone } from './times';
import { CHOICES, LONGEST, NUMBERS, REPLY_VALUES, TIMES } from './vocabulary';

/** The limit on a reply's separated field that states none. */
const SEPARATED_WIDTH = 256;

const LAYOUT = ['width', 'until', 'align', 'pad'];
/** The key that makes a field of each kind, and the settings that go with it. */
const KINDS = {
  echo: ['name', 'until'],
  constant: ['name', ...LAYOUT],
  bytes: ['name', 'until'],
  filler: ['name', 'pad'],
  name: ['from', 'type', 'bcd', 'blank', 'narrow', 'pattern', 'zone', ...LAYOUT],
};

export interface Surroundings {
  file: ProfileFile;
  charset: string;
  direction: Direction;
  /** What a reply may echo. */
  request: Field[];
  /** `setting` is the key at fault, if it is not the whole field. */
  report: (problem: string, setting?: string) => void;
}

export function resolveField(entry: FieldEntry, around: Surroundings): Field | undefined {
  const { report } = around;
  const kind = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((key) => key in entry);
  if (!kind) return void report('must have one of name, echo, constant, bytes, filler and group');
  const stray = Object.keys(entry).find((key) => key !== kind && !KINDS[kind].includes(key));
  if (stray) return void report(`does not go with ${kind}`, stray);

  if (kind === 'echo') return echoField(entry, around);
  const field = withDefaults(entry, kind, around);
  if (kind === 'name') return valueField(field, entry, around);
  if (kind === 'filler') {
    return {
      ...field,
      role: 'filler',
      width: entry.filler!,
      bytes: field.pad.repeat(entry.filler!),
    };
  }
  return constantField(field, entry, around);
}

const separatorOf = ({ until }: FieldEntry) =>
  until === undefined ? undefined : until === 'end' ? '' : parseByte(until);

function usualFormat(source: string): Format {
  if (NUMBERS.includes(source)) return 'number';
  if (TIMES.includes(source)) return 'time';
  return source === 'description' ? 'text' : 'ascii';
}

function withDefaults(entry: FieldEntry, kind: string, { file }: Surroundings): Field {
  const name = entry.name ?? (kind === 'filler' ? kind : 'constant');
  const source = entry.from ?? name;
  const format = entry.type ?? (entry.pattern ? 'time' : usualFormat(source));
  const bcd = entry.bcd ?? false;
  const isPacked = bcd || format === 'hex';
  const isDigits = isPacked || format === 'number';
  const pad = entry.pad === undefined ? (isDigits ? '0' : ' ') : parseByte(entry.pad)!;
  const usualBlank = isPacked ? '\0' : pad === '0' ? ' ' : pad;
  return {
    name,
    role: 'value',
    source,
    format,
    bcd,
    width: entry.width ?? 0,
    separator: separatorOf(entry),
    align: entry.align ?? (isDigits ? 'right' : 'left'),
    pad: isPacked ? pad.toLowerCase() : pad,
    blank: entry.blank === undefined ? usualBlank : parseByte(entry.blank)!,
    bytes: '',
    words: undefined,
    time: {
      pattern: entry.pattern ?? file.time?.pattern ?? 'yyyyMMddHHmmss',
      zone: entry.zone ?? file.time?.zone ?? 'UTC',
    },
  };
}

function echoField(entry: FieldEntry, { direction, request, report }: Surroundings) {
  if (direction === 'request') return void report('is an echo, which only a reply can have');
  if (entry.echo === 'key') return void report('would send a key back');
  const echoed = request.find(({ name }) => name === entry.echo);
  if (!echoed) {
    return void report(
      "echoes nothing: the request (or, for the header, the request's header) has no such field",
    );
  }
  const field: Field = {
    ...echoed,
    name: entry.name ?? echoed.name,
    role: 'echo',
    source: echoed.name,
  };
  if (field.width === MAX_FRAME_BYTES) field.width = SEPARATED_WIDTH;
  if (entry.until !== undefined) field.separator = separatorOf(entry);
  return field;
}

function constantField(field: Field, entry: FieldEntry, { charset, report }: Surroundings) {
  const listed = entry.bytes?.trim().split(/\s+/).map(parseByte);
  if (listed?.includes(undefined)) {
    return void report('must be bytes such as FS or 0x60, with spaces between', 'bytes');
  }
  const text = listed?.join('') ?? encodeText(entry.constant!, charset);
  checkText(entry.constant ?? '', report);
  const width = entry.width ?? text.length;
  if (text.length > width) report(`is too narrow: its constant takes ${text.length} bytes`);
  const bytes =
    field.align === 'left' ? text.padEnd(width, field.pad) : text.padStart(width, field.pad);
  const format = listed ? 'hex' : 'text';
  return { ...field, role: 'constant', format, width, bytes } satisfies Field;
}

function checkText(text: string, report: Surroundings['report']): void {
  if (text.includes('\uFFFD')) report('has text that is not UTF-8: save the file as UTF-8');
}

function valueField(field: Field, entry: FieldEntry, around: Surroundings): Field | undefined {
  const { direction, report } = around;
  const { source, format, bcd, separator, time } = field;
  if (direction === 'request' && entry.from) return void report('is only for a reply', 'from');
  if (direction === 'reply' && !REPLY_VALUES.includes(source)) {
    const choices = REPLY_VALUES.join(', ');
    return void report(
      `is nothing that we send: use echo, constant or filler, or one of ${choices}`,
    );
  }
  const usual = usualFormat(source);
  if (usual !== 'ascii' && usual !== 'text' && format !== usual) report(`must be ${usual}`, 'type');
  if (format === 'time' && (LONGEST.has(source) || CHOICES.has(source) || source === 'type')) {
    return void report('is not a time');
  }
  if (entry.zone !== undefined && !isTimeZone(entry.zone)) report('is not a time zone', 'zone');
  if (bcd || format === 'hex') {
    if (separator !== undefined) report('cannot end a binary field, which could hold it', 'until');
    if (!/^[0f]$/.test(field.pad)) report('must be 0 or F in a binary field', 'pad');
    if (bcd && (format === 'text' || format === 'hex')) report(`does not go with ${format}`, 'bcd');
  }

  if (separator !== undefined) {
    const padding = (['pad', 'align', 'blank'] as const).find((key) => key in entry);
    if (padding) {
      report(
        'does not go with until: follow a padded field with one such as { bytes: FS }',
        padding,
      );
    }
    field.width ||= direction === 'request' ? MAX_FRAME_BYTES : SEPARATED_WIDTH;
  } else if (format === 'time') {
    field.width ||= Math.ceil(time.pattern.length / (bcd ? 2 : 1));
  }
  if (field.width === 0) return void report('needs a width, or a separator in until');
  field.words = wordsOf(field, around);
  checkWidth(field, entry, around);
  return field;
}

function wordsOf({ name, source }: Field, { file, report }: Surroundings) {
  const given = file.words && Object.hasOwn(file.words, name) ? file.words[name] : undefined;
  const choices = CHOICES.get(source);
  if (!given || !choices) return undefined;
  const missing = choices.filter((word) => !(word in given));
  const { otherwise, ...listed } = given;
  if (otherwise === undefined && missing.length > 0) {
    report(`has no word for ${missing.join(', ')}: add to words.${name}, or give it "otherwise"`);
  }
  for (const word of Object.values(given)) checkText(word, report);
  // In the order of `choices`, since an object puts keys such as 1000 before 0000.
  const known = choices.filter((word) => word in listed);
  return new Map([...known, ...missing].map((word) => [word, listed[word] ?? otherwise ?? word]));
}
