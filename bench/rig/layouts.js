// Polls in any profile, in the shape of protocols.js. Tests check the codec's bytes apart from it.
const { ACK } = require('../../dist/frames/bytes');
const { Codec } = require('../../dist/frames/codec');
const { loadProfile } = require('../../dist/frames/load-profile');
const { messageFor } = require('../../dist/frames/profile');
const { Splitter } = require('../../dist/frames/splitter');

/** A terminal sends its ACK of one reply together with its next request. */
function protocolOf(profileName) {
  const codec = new Codec(loadProfile(profileName));
  const { profile } = codec;
  const { acknowledge, replyAcks, farewell } = profile.conversation;

  function exchange(operation, values, answer) {
    const request = codec.encodeRequest(messageFor(profile, operation).type, values);
    const reply =
      (acknowledge ? ACK : '') + codec.encodeReply(codec.decodeRequest(request), answer);
    const isFirst = operation === 'signOn';
    return {
      request: Buffer.from((isFirst ? '' : ACK.repeat(replyAcks)) + request, 'latin1'),
      expected: Buffer.from((isFirst ? '' : farewell) + reply, 'latin1'),
    };
  }

  function frameIn(answer) {
    const splitter = new Splitter(profile);
    splitter.push(answer);
    let piece = splitter.next();
    while (piece?.kind === 'control') piece = splitter.next();
    return piece?.bytes;
  }

  return {
    /** Writes by both sides. */
    messagesInPoll: acknowledge ? 3 : 2,
    signOn: ({ posId, key }) => [exchange('signOn', { posId, key }, { responseCode: '0000' })],
    poll: (_, json, seq) => exchange('lookUp', { ...JSON.parse(json), seq }, JSON.parse(json)),
    isRight: (bytes, length, expected) => expected.compare(bytes, 0, length) === 0,
    isPartial: (answer) => answer.length < 3 || !frameIn(answer),
    isTryAgain: (answer) => codec.decodeReply(frameIn(answer)).values.responseCode === '5030',
  };
}

module.exports = { protocolOf };
