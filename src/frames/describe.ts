// Layouts and frames, for people to read.
import { printable, showBytes, toHex } from './bytes';
import type { Codec, Decoded } from './codec';
import { type Direction, type Field, MAX_FRAME_BYTES, type Message } from './profile';

function columns(rows: string[][]): string {
  const widths = rows[0]!.map((_, at) => Math.max(...rows.map((row) => row[at]!.length)));
  const cell = (text: string, at: number) =>
    at < 2 ? text.padStart(widths[at]!) : text.padEnd(widths[at]!);
  return rows.map((row) => `  ${row.map(cell).join('  ')}`.trimEnd()).join('\n');
}

/** Mask the frame before decoding it. */
export function describeFrame(codec: Codec, decoded: Decoded): string {
  const rows = codec.fieldsOf(decoded).map(({ offset, length, name, format, text, value }) => {
    const isTranslated = format !== 'number' && typeof value === 'string' && value !== text;
    const shown = printable(isTranslated ? `${text} (${value})` : text);
    return [String(offset), String(length), name, shown];
  });
  const bytes = showBytes(decoded.frame)
    .replace(/(<NUL>){4,}/g, (run) => `<NUL×${run.length / '<NUL>'.length}>`)
    .replace(/ {41,}/g, (run) => `<SPACE×${run.length}>`)
    .replaceAll(' ', '·');
  const table = columns([['at', 'bytes', 'field', 'value'], ...rows]);
  return [bytes, table, ...(decoded.problem ? [`  ${decoded.problem}`] : [])].join('\n');
}

/** Mask the frame before decoding it. */
export function frameAsJson(codec: Codec, decoded: Decoded) {
  const { direction, frame, problem } = decoded;
  const placed = codec.fieldsOf(decoded).filter(({ role }) => role !== 'filler');
  const fields = Object.fromEntries(placed.map(({ name, value }) => [name, value ?? null]));
  return { direction, hex: toHex(frame), fields, problem };
}

/** Past a field whose width varies, an offset is the least that it can be, and has a `+`. */
export function describeLayout({ profile }: Codec, message: Message, direction: Direction): string {
  const { parts, length, checksum } = profile.envelope;
  const fields = message[direction];
  const apart = parts.some(({ name }) => name === 'header') ? profile.header[direction].length : 0;
  const span = ({ from, to }: { from: number; to: number }) =>
    from === to ? parts[from]!.name : `${parts[from]!.name} to ${parts[to]!.name}`;

  const rows = [['at', 'bytes', 'field', 'format']];
  let offset = 0;
  let varies = '';
  function add(name: string, width: number, format: string): void {
    rows.push([offset + varies, String(width), name, format]);
    offset += width;
  }
  function addField(field: Field): void {
    const { name, role, width, separator } = field;
    if (separator === undefined || role === 'constant') {
      add(name, width, formatOf(field));
    } else {
      rows.push([
        offset + varies,
        width === MAX_FRAME_BYTES ? 'any' : `≤${width}`,
        name,
        formatOf(field),
      ]);
      varies = '+';
    }
    if (separator) add(showBytes(separator), 1, '');
  }

  for (const { name, width, byte } of parts) {
    if (byte) add(showBytes(byte), 1, '');
    else if (name === 'header') fields.slice(0, apart).forEach(addField);
    else if (name === 'body') fields.slice(apart).forEach(addField);
    else if (name === 'length') add(name, width, `${length!.encoding}, counts ${span(length!)}`);
    else add(name, width, `${checksum!.algorithm} of ${span(checksum!)}`);
  }
  const type = direction === 'request' ? message.type : message.replyType;
  const size = `${varies ? 'at least ' : ''}${offset} bytes`;
  return `${type} ${direction} (${message.operation}), ${size}\n${columns(rows)}`;
}

function formatOf(field: Field): string {
  const { name, role, source, format, bcd, separator, align, pad, time, words } = field;
  if (role === 'echo') return `the request's ${source}`;
  if (role === 'constant') return `always ${showBytes(field.bytes)}`;
  if (role === 'filler') return '';
  const padding = `${align}, padded with ${pad === ' ' ? 'spaces' : showBytes(pad)}`;
  const notes = [
    format === 'time' ? `${time.pattern} in ${time.zone}` : format,
    bcd && 'BCD',
    format !== 'time' && separator === undefined && padding,
    source !== name && `from ${source}`,
    words && "in the terminal's words",
  ];
  return notes.filter(Boolean).join(', ');
}
