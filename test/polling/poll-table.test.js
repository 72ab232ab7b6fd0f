const fc = require('fast-check');
const { PollTable } = require('../../src/polling/poll-table');

const extremes = (digits) =>
  fc
    .tuple(fc.boolean(), fc.nat(30))
    .map(([high, offset]) => String(high ? 10 ** digits - 1 - offset : offset).padStart(digits, 0));
// Few beginnings and endings, so that many numbers are nearly alike.
const transactionNo = fc.tuple(extremes(11), extremes(9)).map((parts) => parts.join(''));
const seenMs = fc.oneof(fc.constant(0), fc.integer({ min: 1.8e12, max: 1.9e12 }));
const polls = fc.array(fc.tuple(transactionNo, fc.nat(1), seenMs), { minLength: 1500 });

test('each payment gets its own count and first sighting, however many there are', () => {
  const table = new PollTable();
  const property = fc.property(polls, (polled) => {
    const expected = {};
    for (const [number, count, seen] of polled) {
      table.add(number, count, seen);
      const [, countBefore, seenBefore] = expected[number] ?? [number, 0, 0];
      expected[number] = [number, countBefore + count, seenBefore || seen];
    }
    const { transactionNos, counts, resultSeenMs } = table.drain();
    const rows = transactionNos.split(',').map((no, row) => [no, counts[row], resultSeenMs[row]]);
    expect(rows.sort()).toEqual(Object.values(expected).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 5 });
  expect(table.drain().counts).toEqual([]);
});
