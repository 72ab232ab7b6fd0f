import type { Codec } from './codec';

/** Our keys, or the start of one, wherever they stand. */
const KEY = /tg[tma]_[\da-f]{8,48}/g;

const stars = (text: string) => '*'.repeat(text.length);

/** The same bytes with each key's as `*`. A whole frame with a right checksum stays one. */
export function maskKeys(codec: Codec, bytes: string): string {
  const { envelope } = codec;
  const isWhole = envelope.measure(bytes, 0) === bytes.length;
  const contentEnd = isWhole ? bytes.length - envelope.after : bytes.length;
  const request = codec.decodeRequest(bytes);
  const key = request.message?.request.find(({ name }) => name === 'key');
  const place = key && codec.fieldsOf(request).find(({ name }) => name === 'key');

  let masked = bytes;
  // A reply has its request's type, and so looks like a malformed request.
  if (place && !(request.problem && isWhole && !codec.decodeReply(bytes).problem)) {
    // In a malformed frame the key may have slipped, so all that follows is hidden too.
    const end = request.problem ? contentEnd : place.offset + place.length;
    const hidden = [...bytes.slice(place.offset, end)].map((byte) =>
      byte === key.pad ? byte : '*',
    );
    masked =
      bytes.slice(0, place.offset) + hidden.join('') + bytes.slice(Math.max(end, place.offset));
  }
  for (const { 0: found, index } of bytes.slice(0, contentEnd).matchAll(KEY)) {
    masked = masked.slice(0, index) + stars(found) + masked.slice(index + found.length);
  }
  if (masked === bytes || !isWhole || !envelope.isIntact(bytes)) return masked;
  return envelope.withChecksum(masked);
}
