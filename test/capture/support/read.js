const { Capture } = require('../../../src/capture/capture');

/** Reads a capture in this process. Resolves to its frames as `[side, bytes]`, and the rest. */
async function read(file, { chunkBytes = 4096, ...options } = {}) {
  const bytes = Buffer.from(file);
  const events = [];
  const notes = [];
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const listener = { event: (event) => events.push(event), note: (text) => notes.push(text) };
  await new Capture(options, listener).read(chunks());
  const ofKind = (wanted) => events.filter(({ kind }) => kind === wanted);
  const frames = ofKind('frame');
  return {
    frames,
    turns: frames.map(({ direction, bytes, connection }) => [
      direction === 'request' ? 0 : 1,
      bytes,
      connection.number,
    ]),
    holes: ofKind('hole').map(({ text }) => text),
    skipped: ofKind('skipped').map(({ text }) => text),
    notes,
  };
}

module.exports = { read };
