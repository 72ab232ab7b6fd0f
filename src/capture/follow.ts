// Wireshark's Follow TCP Stream, as its dialog saves it and as `tshark -z follow` prints it:
// hex dump, raw, YAML and C arrays.
import {
  CaptureError,
  type CaptureSink,
  type Endpoint,
  type FlowSink,
  parseEndpoint,
  type Side,
  timeOf,
} from './flows';
import { LineReader } from './line-reader';

const FIRST_LINES =
  /^(Follow: |peers:|# Packet \d|peer[01]_\d+: |char peer[01]_|[ \t]*[\dA-F]{8} {2}[\da-f]{2} )/m;
const DUMP_LINE = /^(\s*)([\dA-Fa-f]{8}) {2}((?:[\da-f]{2} {1,2}){0,15}[\da-f]{2})(?: {2}|$)/;
const DUMP_LINE_BYTES = 16;
const MISSING = /\[(\d{1,10}) bytes missing in capture file\]\0?/;
const MAX_SEGMENT_BYTES = 1024 * 1024;

export const SAVE_AS_YAML =
  'In Follow TCP Stream, show the data as YAML or Hex Dump and save that.';

export const isFollowExport = (head: string) => FIRST_LINES.test(head);

export class FollowReader extends LineReader {
  private form: 'hex' | 'raw' | 'yaml' | 'arrays' | undefined;
  private ends: Partial<Endpoint>[] = [];
  private flow: FlowSink | undefined;
  private offsets: (number | undefined)[] = [];
  private side: Side = 0;
  private atMs: number | null = null;
  private segment = '';
  private inBinary = false;

  constructor(private readonly sink: CaptureSink) {
    super();
  }

  protected readLine(line: string, isLast: boolean): void {
    if (line === '' || this.readHeading(line)) return;
    this.form ??= formOf(line);
    if (this.form === undefined || this.readData(line)) return;
    if (!isLast) throw this.problem(`is not part of a Follow TCP Stream export (${this.form})`);
    this.sink.note(`Line ${this.lineNo}, the last, is cut off.`);
  }

  protected finish(): void {
    this.flush();
    this.flow?.end(false);
    this.flow = this.form = undefined;
    this.ends = [];
    this.offsets = [];
  }

  private readHeading(line: string): boolean {
    const [, form] = /^Follow: \w+,([\w-]{1,10})$/.exec(line) ?? [];
    const [, node, endpoint] = /^Node ([01]): (.*)$/.exec(line) ?? [];
    if (/^={20,}$/.test(line) || line === 'peers:') {
      this.finish();
      if (line === 'peers:') this.form = 'yaml';
    } else if (form === 'hex' || form === 'raw' || form === 'yaml') {
      this.form = form;
    } else if (form) {
      throw new CaptureError(`An export as ${form} text has lost bytes. ${SAVE_AS_YAML}`);
    } else if (endpoint) {
      this.ends[Number(node)] = parseEndpoint(endpoint) ?? {};
    } else {
      return line.startsWith('Filter: ');
    }
    return true;
  }

  private readData(line: string): boolean {
    if (this.form === 'hex') return this.readDump(line);
    if (this.form === 'raw') return this.readRaw(line);
    return this.form === 'yaml' ? this.readYaml(line) : this.readArray(line);
  }

  private readDump(line: string): boolean {
    const [, indent, offsetHex, hex] = DUMP_LINE.exec(line) ?? [];
    if (!hex) return false;
    const side = indent ? 1 : 0;
    if (side !== this.side) this.turnTo(side);
    const offset = parseInt(offsetHex!, 16);
    const expected = this.offsets[side] ?? offset;
    // A lower offset begins the next of several exports in one file.
    if (offset < expected) {
      this.finish();
      this.form = 'hex';
    } else if (offset > expected) {
      this.flush();
      this.reportGap(offset - expected, 'lines of the export are missing');
    }
    const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex');
    this.offsets[side] = offset + bytes.length;
    this.append(bytes);
    if (bytes.length < DUMP_LINE_BYTES) this.flush();
    return true;
  }

  private readRaw(line: string): boolean {
    const hex = line.trimStart();
    if (hex.length % 2 !== 0 || /[^\da-f]/i.test(hex)) return false;
    this.turnTo(hex === line ? 0 : 1);
    this.append(Buffer.from(hex, 'hex'));
    return true;
  }

  /** Line by line, since a YAML parser would hold the whole file. */
  private readYaml(line: string): boolean {
    const [, name, value = ''] = /^\s*(?:- )?(\w+):(?: (.*))?$/.exec(line) ?? [];
    if (!name) {
      const text = line.trimStart();
      if (text.startsWith('#') || text === '---') return true;
      if (!this.inBinary || text.length % 4 !== 0 || /[^\w+/=]/.test(text)) return false;
      this.append(Buffer.from(text, 'base64'));
      return true;
    }
    this.flush();
    this.inBinary = value.startsWith('!!binary');
    const peer = name === 'peer' ? value : /^peer(\d)_/.exec(name)?.[1];
    if (peer) this.side = peer === '0' ? 0 : 1;
    if (name === 'host') this.ends[this.side] = parseEndpoint(`${value}:0`) ?? {};
    if (name === 'port') this.ends[this.side] = { ...this.ends[this.side], port: Number(value) };
    if (name === 'timestamp') this.atMs = timeOf(Math.floor(Number(value)), Number(value) % 1);
    return true;
  }

  private readArray(line: string): boolean {
    const [, peer] = /^char peer([01])_\d+\[\] = \{/.exec(line) ?? [];
    const hex = line.replace(/0x|[\s,]|\};$/g, '');
    if (peer) this.turnTo(peer === '0' ? 0 : 1);
    else if (hex.length % 2 !== 0 || /[^\da-f]/i.test(hex)) return false;
    else this.append(Buffer.from(hex, 'hex'));
    return true;
  }

  private turnTo(side: Side): void {
    this.flush();
    this.side = side;
  }

  private append(bytes: Buffer): void {
    this.segment += bytes.toString('latin1');
    if (this.segment.length > MAX_SEGMENT_BYTES) this.flush();
  }

  /** Wireshark writes a hole into the data, as words. */
  private flush(): void {
    const { side, atMs } = this;
    for (const [index, bytes] of this.segment.split(MISSING).entries()) {
      if (index % 2 === 1) this.reportGap(Number(bytes), 'Wireshark did not find them either');
      else if (bytes) this.opened().data({ side, bytes, atMs });
    }
    this.segment = '';
  }

  private reportGap(length: number, why: string): void {
    this.opened().gap({ side: this.side, length, where: `before line ${this.lineNo}`, why });
  }

  private opened(): FlowSink {
    const [first, second] = this.ends;
    const ends: [Endpoint, Endpoint] | undefined =
      isWhole(first) && isWhole(second) ? [first, second] : undefined;
    return (this.flow ??= this.sink.open({ ends, opener: undefined }));
  }
}

const isWhole = (end: Partial<Endpoint> | undefined): end is Endpoint =>
  Boolean(end?.address && end.port);

/** Nothing for the packet list that tshark prints first when it is run without -q. */
function formOf(line: string) {
  if (DUMP_LINE.test(line)) return 'hex';
  if (line.startsWith('char peer')) return 'arrays';
  return /^(# Packet \d|peer[01]_\d+: )/.test(line) ? 'yaml' : undefined;
}
