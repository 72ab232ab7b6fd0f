// A profile is refused with a line for each mistake, or else can answer every request.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { Codec } = require('../../../dist/frames/codec');
const { describeLayout } = require('../../../dist/frames/describe');
const { exampleFile, parseProfile } = require('../../../dist/frames/load-profile');
const { CHOICES } = require('../../../dist/frames/vocabulary');
const { StartFailure } = require('../../../dist/runtime/failure');
const { EXAMPLES } = require('../../frames/samples');

const sources = EXAMPLES.map((name) => fs.readFileSync(exampleFile(name), 'utf8'));
const WORD = /[\w.-]+/g;
const FIELD = /\{ .*? \}/g;
const ODD_WORDS = ['0', '1', '9999', '16384', 'end', '__proto__', 'constructor', '""', '[]', 'now'];

const seeds = () => sources.map((source) => Buffer.from(source));

/** Damaged bytes seldom stay YAML, so they also choose words and fields to swap in an example. */
function swapped(bytes) {
  let state = bytes.reduce((hash, byte) => (Math.imul(hash, 31) + byte) >>> 0, 1);
  const below = (limit) => ((state = (Math.imul(state, 69069) + 1) >>> 0) >>> 8) % limit;
  const pick = (items) => items[below(items.length)];
  let source = pick(sources);
  for (let left = 1 + below(3); left > 0; left--) {
    const pattern = pick([WORD, FIELD]);
    const { 0: old, index } = pick([...source.matchAll(pattern)]);
    const other = pick(below(4) ? pick(sources).match(pattern) : ODD_WORDS);
    source = source.slice(0, index) + other + source.slice(index + old.length);
  }
  return source;
}

function check(source) {
  let profile;
  try {
    profile = parseProfile(source, 'fuzz.yaml');
  } catch (error) {
    if (!(error instanceof StartFailure)) throw error;
    return assert.match(error.message, /^fuzz\.yaml:\d+: /);
  }
  const codec = new Codec(profile);
  const unknown = codec.decodeRequest(codec.envelope.seal('?'.repeat(40)));
  codec.encodeReply(unknown, { responseCode: '4000' });
  for (const message of profile.messages.values()) {
    describeLayout(codec, message, 'request');
    describeLayout(codec, message, 'reply');
    const request = codec.decodeRequest(codec.encodeRequest(message.type, {}));
    for (const responseCode of CHOICES.get('responseCode')) {
      const reply = codec.encodeReply(request, { responseCode });
      assert.equal(codec.envelope.measure(reply, 0), reply.length);
    }
  }
}

function run(bytes) {
  check(bytes.toString());
  check(swapped(bytes));
}

module.exports = { run, seeds };
