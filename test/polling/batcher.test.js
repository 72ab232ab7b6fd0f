const { setImmediate: nextTurn } = require('node:timers/promises');
const { Batcher } = require('../../src/runtime/batcher');

const LIMITS = { maxSize: 2, maxInFlight: 1, maxQueuedBatches: 2, maxWaitMs: 1000 };

/** Each batch stays in flight until `finish` is called. */
function heldBatcher() {
  const held = { sent: [], refused: [] };
  const batcher = new Batcher(LIMITS, (jobs) => {
    held.sent.push(jobs.map(({ name }) => name).join(''));
    return new Promise((resolve) => (held.finish = resolve));
  });
  held.add = (names) => {
    for (const name of names) {
      batcher.add({ name, reject: (error) => held.refused.push([name, error.responseCode]) });
    }
  };
  return held;
}

afterEach(() => jest.restoreAllMocks());

test('a job never joins a batch that has been sent, and a full queue refuses it', async () => {
  const held = heldBatcher();
  held.add('a');
  while (held.sent.length === 0) await nextTurn();
  held.add('bcdef');
  expect(held.refused).toEqual([['f', '5030']]);
  while (held.sent.length < 3) await nextTurn(held.finish());
  expect(held.sent).toEqual(['a', 'bc', 'de']);
});

test('a job that has waited too long is refused, not sent', async () => {
  const held = heldBatcher();
  held.add('abc');
  jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 1001);
  await nextTurn(held.finish());
  expect(held).toMatchObject({ sent: ['ab'], refused: [['c', '5030']] });
});
