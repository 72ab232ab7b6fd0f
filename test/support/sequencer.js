const Sequencer = require('@jest/test-sequencer').default;

const isLongest = ({ path }) => path.endsWith('chaos.test.js');

/** With no earlier run to go by, Jest would start the longest file last, since it is small. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((one, other) => isLongest(other) - isLongest(one));
  }
};
