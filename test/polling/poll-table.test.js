const fc = require('fast-check');
const { PollTable } = require('../../src/polling/poll-table');

// Few endings, so that many numbers end alike or nearly so.
const transactionNo = fc
  .tuple(fc.nat(40), fc.nat(60))
  .map(([start, end]) => String(start).padStart(11, '0') + String(end).padStart(9, '0'));

test('every payment has a row of its own, however many there are and however they end', () => {
  const property = fc.property(fc.array(transactionNo, { minLength: 1500 }), (polled) => {
    const table = new PollTable();
    const expected = {};
    for (const number of polled) {
      table.counts[table.rowOf(number)] += 1;
      expected[number] = (expected[number] ?? 0) + 1;
    }
    const rows = table.transactionNos.split(',').map((number, row) => [number, table.counts[row]]);
    expect(rows.sort()).toEqual(Object.entries(expected).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 5 });
});
