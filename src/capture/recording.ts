// Our own format: a line for each event, so that a file cut off anywhere is whole up to there.
//
//   tillgate recording 1
//   profile standard
//   2027-01-02T03:04:05.100Z 0 open 192.0.2.10:40000 192.0.2.1:7700
//   2027-01-02T03:04:05.100Z 0 > "0024EC0000" "01POS-0001        "
//   2027-01-02T03:04:05.120Z 0 < "0028EC000001POS-0001        0000"
//   2027-01-02T03:04:05.300Z 0 close
//
// Each quoted part came in a read of its own. `+` after the arrow: the first came in one read with
// the line before.
import { type CaptureSink, type FlowSink, parseEndpoint, timeOf } from './flows';
import { LineReader } from './line-reader';

const TITLE = 'tillgate recording 1';
const EVENT = /^(\d{4}-\S+)\s+(\d{1,15})\s+(open|close|[<>]\+?)(?:\s+(.*))?$/;
const MAX_OPEN = 100_000;

export const isRecording = (head: string) => /^\s*tillgate recording /m.test(head);

export const headingOf = (profile: string) => `${TITLE}\nprofile ${profile}\n`;

export const lineOf = (atMs: number, connection: number, event: string) =>
  `${new Date(atMs).toISOString()} ${connection} ${event}\n`;

/** Printable ASCII as it is, and any other byte as \xNN. */
export function quote(bytes: string): string {
  const escape = (byte: string) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `"${bytes.replace(/[^ !#-[\]-~]/g, escape)}"`;
}

/** The bytes of each quoted part, or nothing if the text is not such parts alone. */
function unquote(text: string): string[] | undefined {
  const parts = text.split('"');
  const isWellFormed =
    parts.length % 2 === 1 &&
    parts.every((part, index) => !(index % 2 ? /[^ -~]|\\(?!x[\da-f]{2})/i : /\S/).test(part));
  if (!isWellFormed) return undefined;
  const unescape = (_: string, hex: string) => String.fromCharCode(parseInt(hex, 16));
  return parts.filter((_, index) => index % 2).map((part) => part.replace(/\\x(..)/gi, unescape));
}

export class RecordingReader extends LineReader {
  private readonly flows = new Map<string, FlowSink>();

  constructor(private readonly sink: CaptureSink) {
    super();
  }

  protected readLine(indented: string, isLast: boolean): void {
    const line = indented.trimStart();
    if (line === '' || line === TITLE || line.startsWith('#')) return;
    if (line.startsWith('tillgate recording ')) throw this.problem('names an unknown version');
    if (line.startsWith('profile ')) return this.sink.useProfile(line.slice(8).trim());
    const problem = this.readEvent(line);
    if (problem && !isLast) throw this.problem(problem);
    if (problem) this.sink.note(`Line ${this.lineNo}, the last, is cut off.`);
  }

  protected finish(): void {
    for (const flow of this.flows.values()) flow.end(false);
  }

  /** Returns what is wrong with the line. */
  private readEvent(line: string): string | undefined {
    const [, time = '', connection = '', event, rest = ''] = EVENT.exec(line) ?? [];
    if (!event) return 'must be a time, a connection number, and open, close, > or <';
    const atMs = /(Z|[+-]\d\d:\d\d)$/.test(time) ? timeOf(Date.parse(time) / 1000) : null;
    if (atMs === null) return 'must begin with a time such as 2027-01-02T03:04:05.100Z';

    const flow = this.flows.get(connection);
    if (event === 'open') {
      if (this.flows.size >= MAX_OPEN) return `opens more than ${MAX_OPEN} connections at once`;
      flow?.end(true);
      const [terminal, gateway] = rest.split(/\s+/, 2).map(parseEndpoint);
      const ends = terminal && gateway ? ([terminal, gateway] as const) : undefined;
      const opened = this.sink.open({ ends: ends && [...ends], opener: 0, recorded: true });
      this.flows.set(connection, opened);
    } else if (!flow) {
      return `names connection ${connection}, which is not open`;
    } else if (event === 'close') {
      flow.end(true);
      this.flows.delete(connection);
    } else {
      const parts = unquote(rest);
      if (!parts?.length) {
        return 'must hold ASCII in straight double quotes, with \\xNN for the rest';
      }
      const side = event.startsWith('>') ? 0 : 1;
      for (const [index, bytes] of parts.entries()) {
        flow.data({ side, bytes, atMs: Math.round(atMs), joined: !index && event.endsWith('+') });
      }
    }
    return undefined;
  }
}
