// Tells a capture's format by its content, and feeds it to that format's reader.
import { pipeline, Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { reasonOf } from '../runtime/failure';
import { CaptureError, type CaptureSink, type Reader } from './flows';
import { FollowReader, isFollowExport, SAVE_AS_YAML } from './follow';
import { isPcap, PcapReader } from './pcap';
import { isPcapng, PcapngReader } from './pcapng';
import { isRecording, RecordingReader } from './recording';

/** Text may begin with lines that are not the export's own. */
const HEAD_BYTES = 64 * 1024;
const SAVE_AS_PCAPNG = 'Open it in Wireshark and save it as pcapng.';

const OTHER_FORMATS: [RegExp, string][] = [
  [/^(fffe|feff)/, 'The file is UTF-16 text. Save it as UTF-8.'],
  [/^504b0304/, 'The file is a zip archive. Unpack it first.'],
  [/^(28b52ffd|fd377a58|425a68|04224d18)/, 'Only gzip is read: decompress the file first.'],
  [/^1f8b/, 'The file was gzipped twice. Decompress it first.'],
  [/^(474d4255|736e6f6f70)/, `The file is from Network Monitor or snoop. ${SAVE_AS_PCAPNG}`],
];

/** The file is no capture at all, as opposed to a damaged one. */
export class UnknownFormat extends CaptureError {}

const isGzip = (head: Buffer) => head[0] === 0x1f && head[1] === 0x8b;

function readerFor(head: Buffer, sink: CaptureSink): Reader | undefined {
  if (isPcap(head)) return new PcapReader(sink);
  if (isPcapng(head)) return new PcapngReader(sink);
  const text = new TextDecoder().decode(head);
  if (isRecording(text)) return new RecordingReader(sink);
  return isFollowExport(text) ? new FollowReader(sink) : undefined;
}

function refusalOf(head: Buffer): CaptureError {
  if (head.length === 0) return new CaptureError('The file is empty.');
  const [, advice] = OTHER_FORMATS.find(([magic]) => magic.test(head.toString('hex', 0, 8))) ?? [];
  if (advice) return new CaptureError(advice);
  return new UnknownFormat(
    'The file is not a pcap or pcapng capture, a recording, or an export that shows who sent ' +
      `each byte. With tcpdump, write the file with -w. ${SAVE_AS_YAML}`,
  );
}

/** Reads until `isEnough`, and returns that much along with the whole stream. */
async function peek(chunks: AsyncIterable<Buffer>, isEnough: (head: Buffer) => boolean) {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (!isEnough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole() {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, whole: whole() };
}

async function* gunzipped(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // With this flush, a file that was cut off gives what it has.
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 64 * 1024 });
  try {
    yield* pipeline(Readable.from(chunks), gunzip, () => {});
  } catch (error) {
    throw new CaptureError(`The gzip data is damaged: ${reasonOf(error)}.`);
  }
}

/** `afterChunk` lets the caller write out what it has, and so sets the pace. */
export async function readFlows(
  input: AsyncIterable<Buffer>,
  sink: CaptureSink,
  afterChunk?: () => Promise<void> | void,
): Promise<void> {
  const file = await peek(input, (head) => head.length >= 2);
  const content = isGzip(file.head) ? gunzipped(file.whole) : file.whole;
  const isEnough = (head: Buffer) => head.length >= HEAD_BYTES || isPcap(head) || isPcapng(head);
  const { head, whole } = await peek(content, isEnough);
  const reader = readerFor(head, sink);
  if (!reader) throw refusalOf(head);
  try {
    for await (const chunk of whole) {
      reader.push(chunk);
      await afterChunk?.();
    }
  } catch (error) {
    if (error instanceof CaptureError) reader.abandon();
    throw error;
  }
  reader.end();
}
