// On a stream of our own: a kernel's buffers would hide what the gateway itself holds.
const { Duplex } = require('node:stream');
const { setImmediate: nextTurn } = require('node:timers/promises');
const { Codec } = require('../../src/frames/codec');
const { loadProfile } = require('../../src/frames/load-profile');
const { Connection } = require('../../src/tcp/connection');
const { Replies } = require('../../src/tcp/replies');

const REFUSAL_BYTES = 662;
const FRAMES = 10_000;

test('one read of short, faulty frames does not leave megabytes of unread refusals', async () => {
  const codec = new Codec(loadProfile('standard'));
  const log = { warn() {}, refusalFor: (refusal) => refusal };
  const listener = {
    codec,
    replies: new Replies(codec, { log, traffic: { refused() {} } }),
    roster: { add() {} },
    trace: { covers: () => false },
    access: { allows: () => false },
  };
  const unread = [];
  const socket = new Duplex({ read() {}, write: (bytes, _, done) => unread.push([bytes, done]) });
  const connection = new Connection(socket, undefined, listener);
  connection.receive('0002PC'.repeat(FRAMES));

  let received = 0;
  for (await nextTurn(); unread.length > 0; await nextTurn()) {
    expect(socket.writableLength).toBeLessThan(100_000);
    const [bytes, done] = unread.shift();
    received += bytes.length;
    done();
  }
  expect(received).toBe(FRAMES * REFUSAL_BYTES);
});
