// Any bytes, as a stream and as one frame's content, under each example profile.
const assert = require('node:assert/strict');
const { Codec } = require('../../../dist/frames/codec');
const { describeFrame } = require('../../../dist/frames/describe');
const { loadProfile } = require('../../../dist/frames/load-profile');
const { maskKeys } = require('../../../dist/frames/mask');
const { MAX_FRAME_BYTES } = require('../../../dist/frames/profile');
const { Splitter } = require('../../../dist/frames/splitter');
const { EXAMPLES, KEY, PAYMENT, REQUEST } = require('../../frames/samples');

const codecs = EXAMPLES.map((name) => new Codec(loadProfile(name)));

/** The first byte picks the profile. */
const seeds = () =>
  codecs.flatMap((codec, index) =>
    [...codec.profile.messages.keys()].flatMap((type) => {
      const request = codec.decodeRequest(codec.encodeRequest(type, REQUEST));
      const reply = codec.encodeReply(request, PAYMENT);
      return [request.frame + reply, request.content].map((bytes) =>
        Buffer.from(String.fromCharCode(index) + bytes, 'latin1'),
      );
    }),
  );

function split({ profile }, stream, chunkSize) {
  const splitter = new Splitter(profile);
  const pieces = [];
  for (let at = 0; at < stream.length && !splitter.broken; at += chunkSize) {
    splitter.push(stream.slice(at, at + chunkSize));
    for (let piece; (piece = splitter.next());) pieces.push(piece);
    assert(splitter.broken || splitter.pending <= MAX_FRAME_BYTES, 'It holds more than a frame');
  }
  return pieces;
}

/** Whatever the request, the refusal is one sound frame. */
function checkFrame(codec, frame) {
  const request = codec.decodeRequest(frame);
  const refusal = codec.encodeReply(request, { responseCode: '4000' });
  assert.deepEqual(split(codec, refusal, Infinity), [{ kind: 'frame', bytes: refusal }]);
  const masked = maskKeys(codec, frame);
  assert.equal(masked.length, frame.length);
  assert(!masked.includes(KEY), 'A key shows');
  describeFrame(codec, codec.decodeRequest(masked));
  describeFrame(codec, codec.decodeReply(frame));
}

function run(bytes) {
  const codec = codecs[(bytes[0] ?? 0) % codecs.length];
  const stream = bytes.toString('latin1', 1);
  const pieces = split(codec, stream, Infinity);
  assert.deepEqual(split(codec, stream, 1 + (bytes.length % 61)), pieces);
  for (const { kind, bytes: frame } of pieces.slice(0, 20)) {
    if (kind === 'frame' || kind === 'damaged') checkFrame(codec, frame);
  }
  const content = stream.replaceAll('\x03', '').padEnd(32).slice(0, codec.envelope.maxContent);
  checkFrame(codec, codec.envelope.seal(content));
}

module.exports = { run, seeds };
