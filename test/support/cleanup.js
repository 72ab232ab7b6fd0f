// What the harness starts is stopped when the test file ends, whether or not its tests passed.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const steps = [];

const onCleanUp = (step) => void steps.push(step);

async function cleanUp() {
  while (steps.length > 0) await steps.pop()();
}

function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-test-'));
  onCleanUp(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

module.exports = { cleanUp, onCleanUp, temporaryFolder };
