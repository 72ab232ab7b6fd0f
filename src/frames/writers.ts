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

export type ReplyWriter = (values: Values, request: Echoed) => string;

export function writerOf(step: Step, type: string | undefined): Writer {
  const { role, source, separator = '' } = step;
  const { write } = step.codec;
  const always = (bytes: string) => () => bytes;
  if (role === 'constant' || role === 'filler') return always(step.bytes + separator);
  if (source === 'type') return always(write(type) + separator);
  if (separator === '') return (values) => write(values[source]);
  return (values) => write(values[source]) + separator;
}

/** With no `type`, as for a request of an unknown one, the request's is echoed. */
export function replyWriters(reply: Step[], request: Step[], type?: string): ReplyWriter[] {
  const writers: ReplyWriter[] = [];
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
    if (lastEcho) writers.push(copyOf(lastEcho, step.blank));
    else if (isEcho) writers.push(echoOf(step, index));
    else if (role === 'value' && source === 'now') writers.push(clockOf(step));
    else writers.push(writerOf(step, type));
  }
  return writers;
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
  (_values: Values, { content }: Echoed) => {
    const bytes = content.slice(span.start, span.end);
    return content.length >= span.end ? bytes : bytes.padEnd(span.end - span.start, blank);
  };

const echoOf =
  ({ width, separator, blank }: Step, index: number) =>
  (_values: Values, { raw }: Echoed) => {
    const bytes = (raw[index] ?? '').slice(0, width);
    return separator === undefined ? bytes.padEnd(width, blank) : bytes + separator;
  };

const clockOf =
  ({ codec, separator = '' }: Step) =>
  () =>
    codec.write(presentTime()) + separator;
