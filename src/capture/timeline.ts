// A capture's frames as lines of text or JSON.
import { createHistogram } from 'node:perf_hooks';
import { printable, showBytes, toHex } from '../frames/bytes';
import type { Decoded } from '../frames/codec';
import { countOf } from './count-of';
import { type Connection, describeEnds, type FrameEvent, type LossEvent } from './events';

const WRONG_CHECKSUM = 'The checksum is wrong.';
const MAX_SHOWN_LENGTH = 48;

const problemOf = ({ kind, decoded }: FrameEvent) =>
  kind === 'damaged' ? WRONG_CHECKSUM : decoded?.problem;

export const replyMsOf = ({ atMs, request }: FrameEvent) =>
  atMs !== null && request?.atMs ? Math.round((atMs - request.atMs) * 1000) / 1000 : undefined;

let minute = { startMs: NaN, text: '' };

/** `toISOString` costs as much as decoding a frame, so it is called once a minute. */
export function isoOf(atMs: number): string {
  const ms = Math.floor(atMs);
  const inMinute = ms % 60_000;
  if (ms - inMinute !== minute.startMs) {
    minute = { startMs: ms - inMinute, text: new Date(ms).toISOString().slice(0, 17) };
  }
  const digits = String(100_000 + inMinute);
  return `${minute.text}${digits.slice(1, 3)}.${digits.slice(3)}Z`;
}

export function jsonLineOf(frame: FrameEvent): string {
  const { connection, direction, atMs, bytes, decoded, index } = frame;
  // A copy, since a request's own values have yet to be compared with its reply's.
  const fields = { ...decoded?.values };
  for (const name in fields) fields[name] ??= null;
  const problem = problemOf(frame);
  const replyMs = replyMsOf(frame);
  return (
    `{"connection":${connection.number},"direction":"${direction}",` +
    `"at":${atMs === null ? null : `"${isoOf(atMs)}"`},"hex":"${toHex(bytes)}",` +
    `"fields":${JSON.stringify(fields)},"frame":${index}` +
    (replyMs === undefined ? '' : `,"replyMs":${replyMs}`) +
    (problem ? `,"problem":${JSON.stringify(problem)}}\n` : '}\n')
  );
}

function describeFields({ values, message, direction }: Decoded): string[] {
  const echoed = message?.[direction].filter(({ role }) => role === 'echo').map(({ name }) => name);
  return Object.entries(values).flatMap(([name, value]) => {
    if (value === undefined || name === 'type') return [];
    if (echoed?.includes(name) && name !== 'seq') return [];
    const text = String(value);
    const shown = text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
    return `${name}=${shown.includes(' ') ? `"${shown}"` : shown}`;
  });
}

export const summarise = (decoded: Decoded) =>
  [decoded.type ?? '?', ...describeFields(decoded)].join(' ');

export class Timeline {
  private readonly introduced = new WeakSet<Connection>();
  private readonly replyMicroseconds = createHistogram();
  private day = '';
  private connections = 0;
  private frames = 0;

  frame(frame: FrameEvent): string {
    const { decoded, kind, bytes } = frame;
    if (kind === 'control') return this.line(frame, showBytes(bytes));
    this.frames += 1;
    if (!decoded) return this.line(frame, 'keep-alive');

    const parts = [summarise(decoded)];
    const replyMs = replyMsOf(frame);
    if (replyMs !== undefined) {
      this.replyMicroseconds.record(Math.min(Math.max(1, Math.round(replyMs * 1000)), 2 ** 50));
      parts.push(`(${replyMs.toFixed(1)} ms)`);
    }
    const problem = problemOf(frame);
    if (problem) parts.push(`! ${problem}`);
    return this.line(frame, printable(parts.join(' ')));
  }

  loss(loss: LossEvent): string {
    return this.line(loss, `! ${loss.text}`);
  }

  summary(): string {
    const times = this.replyMicroseconds;
    const ms = (percentile: number) => `${(times.percentile(percentile) / 1000).toFixed(1)} ms`;
    const replies =
      times.count > 0 ? ` Replies: median ${ms(50)}, p99 ${ms(99)}, slowest ${ms(100)}.` : '';
    return `\n${countOf(this.frames, 'frame')} in ${countOf(this.connections, 'connection')}.${replies}\n`;
  }

  private line({ connection, direction, atMs }: FrameEvent | LossEvent, text: string): string {
    const [day = this.day, time = ''] = atMs === null ? [] : isoOf(atMs).slice(0, -1).split('T');
    const start = `${time} #${connection.number}`.trimStart();
    let lines = day === this.day ? '' : `${day}, UTC\n`;
    this.day = day;
    if (!this.introduced.has(connection)) {
      this.introduced.add(connection);
      this.connections += 1;
      if (connection.terminal) lines += `${start}   ${describeEnds(connection)}\n`;
    }
    return `${lines}${start} ${direction === 'request' ? '→' : '←'} ${text}\n`;
  }
}
