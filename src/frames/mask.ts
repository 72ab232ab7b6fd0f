import type { Codec, Decoded } from './codec';

/** Our keys, or the start of one, wherever they stand. */
const KEY = /tg[tma]_[\da-f]{8,48}/g;

interface Secret {
  start: number;
  end: number;
  /** The byte that stays as it is. */
  pad?: string;
}

/** Whether a key may stand in this request, or in the request that this reply answers. */
export const concernsKey = ({ message }: Decoded) =>
  message?.request.some(({ name }) => name === 'key') ?? false;

/** The same bytes with each key's as `*`. A whole frame with a right checksum stays one. */
export function maskKeys(codec: Codec, bytes: string): string {
  const { envelope } = codec;
  const isWhole = envelope.measure(bytes, 0) === bytes.length;
  const contentEnd = isWhole ? bytes.length - envelope.after : bytes.length;
  const request = codec.decodeRequest(bytes);
  // A reply may have its request's type, and so look like a malformed request.
  const reply = request.problem && isWhole ? codec.recogniseReply(bytes) : undefined;

  const secrets = [...bytes.slice(0, contentEnd).matchAll(KEY)].map(
    ({ 0: found, index }): Secret => ({ start: index, end: index + found.length }),
  );
  if (!reply) secrets.push(...inRequest(codec, request, contentEnd));
  if (request.problem) {
    secrets.push(...inReply(codec, reply ?? codec.decodeReply(bytes), contentEnd));
  }

  const masked = secrets.reduce(hide, bytes);
  if (masked === bytes || !isWhole || !envelope.isIntact(bytes)) return masked;
  return envelope.withChecksum(masked);
}

function inRequest(codec: Codec, request: Decoded, contentEnd: number): Secret[] {
  const key = request.message?.request.find(({ name }) => name === 'key');
  const place = key && codec.fieldsOf(request).find(({ name }) => name === 'key');
  if (!place) return [];
  // In a malformed frame the key may have slipped, so all that follows is hidden too.
  const end = request.problem ? contentEnd : place.offset + place.length;
  return [{ start: place.offset, end, pad: key.pad }];
}

/** Another gateway may send a key back, in bytes to which the profile gives no meaning. */
function inReply(codec: Codec, reply: Decoded, contentEnd: number): Secret[] {
  if (!concernsKey(reply)) return [];
  const layout = reply.message!.reply;
  return codec.fieldsOf(reply).flatMap(({ offset, length }, index) => {
    const { role, pad, separator = '' } = layout[index]!;
    const end = offset + length;
    const filler = role === 'filler' ? [{ start: offset, end, pad }] : [];
    const isFollowed = reply.problem && index === layout.length - 1;
    return isFollowed ? [...filler, { start: end + separator.length, end: contentEnd }] : filler;
  });
}

function hide(bytes: string, { start, end, pad }: Secret): string {
  const hidden = [...bytes.slice(start, end)].map((byte) => (byte === pad ? byte : '*'));
  return bytes.slice(0, start) + hidden.join('') + bytes.slice(start + hidden.length);
}
