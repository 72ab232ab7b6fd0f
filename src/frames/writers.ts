// How a frame's content is put together. All that depends on the profile is decided once, here.
import type { FieldCodec } from './field-codec';
import type { Field, Values } from './profile';
import { presentTime } from './times';

export type Step = Field & { codec: FieldCodec };
export type Writer = (values: Values) => string;

/** What a reply can echo. */
interface Echoed {
  content: string;
  raw: string[];
}

/** Runs of fields that follow from the values, and between them gaps that do not. */
export interface ReplyWriters {
  runs: Writer[][];
  gaps: ((request: Echoed) => string)[];
}

export function writerOf(step: Step, type: string | undefined): Writer {
  const { role, source, separator = '' } = step;
  const { write } = step.codec;
  const always = (bytes: string) => () => bytes;
  if (role === 'constant' || role === 'filler') return always(step.bytes + separator);
  if (source === 'type') return always(write(type) + separator);
  return (values) => write(values[source]) + separator;
}

/** With no `type`, as for a request of an unknown one, the request's is echoed. */
export function replyWriters(reply: Step[], request: Step[], type?: string): ReplyWriters {
  const runs: Writer[][] = [[]];
  const gaps: ReplyWriters['gaps'] = [];
  let lastEcho: { start: number; end: number } | undefined;

  for (const step of reply) {
    const { role, source, width, separator } = step;
    const isEcho = role === 'echo' || (source === 'type' && type === undefined);
    const index = request.findIndex(({ name }) => name === source);
    const start = isEcho && separator === undefined ? fixedOffsetOf(step, request, index) : -1;
    // Neighbours in both frames are copied as one.
    if (lastEcho && start === lastEcho.end) {
      lastEcho.end += width;
      continue;
    }
    lastEcho = start < 0 ? undefined : { start, end: start + width };
    if (lastEcho) gaps.push(copyOf(lastEcho, step.blank));
    else if (isEcho) gaps.push(echoOf(step, index));
    else if (role === 'value' && source === 'now') gaps.push(clockOf(step));
    else runs.at(-1)!.push(writerOf(step, type));
    if (runs.length === gaps.length) runs.push([]);
  }
  return { runs, gaps };
}

/** Where the echoed field stands in every request, or -1 if that varies. */
function fixedOffsetOf(echo: Step, request: Step[], index: number): number {
  const isFixed = request.slice(0, index + 1).every(({ separator }) => separator === undefined);
  if (!isFixed || request[index]!.width !== echo.width) return -1;
  return request.slice(0, index).reduce((sum, { width }) => sum + width, 0);
}

// An echo never fails, so that even the worst request can be refused.

const copyOf =
  (span: { start: number; end: number }, blank: string) =>
  ({ content }: Echoed) => {
    const bytes = content.slice(span.start, span.end);
    return content.length >= span.end ? bytes : bytes.padEnd(span.end - span.start, blank);
  };

const echoOf =
  ({ width, separator, blank }: Step, index: number) =>
  ({ raw }: Echoed) => {
    const bytes = (raw[index] ?? '').slice(0, width);
    return separator === undefined ? bytes.padEnd(width, blank) : bytes + separator;
  };

const clockOf =
  ({ codec, separator = '' }: Step) =>
  () =>
    codec.write(presentTime()) + separator;
