const Sequencer = require('@jest/test-sequencer').default;

/** These take far longer than their size suggests. The longest is first. */
const LONG_FILES = [
  'chaos/chaos',
  'running/sandbox',
  'money/orders',
  'money/waits',
  'running/cli',
  'access/limits',
  'tcp/limits',
  'replay/throw-away',
  'docs/examples',
  'payments/scenarios',
  'load/command',
  'money/sandbox-channels',
];

function rankOf({ path }) {
  const index = LONG_FILES.findIndex((name) => path.endsWith(`${name}.test.js`));
  return index < 0 ? LONG_FILES.length : index;
}

/** With no earlier run to go by, Jest starts small files last, and a long one would end alone. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((one, other) => rankOf(one) - rankOf(other));
  }
};
