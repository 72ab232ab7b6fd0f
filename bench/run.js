// `npm run bench` runs the headline suite, and `npm run bench -- NAME [options]` any other.
// A suite is a file in suites/ that exports a commander Command.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Command } = require('commander');

async function main() {
  const folder = path.join(__dirname, 'suites');
  const suites = fs.readdirSync(folder).map((file) => require(path.join(folder, file)));
  const program = new Command('npm run bench --');
  for (const suite of suites) program.addCommand(suite, { isDefault: suite.name() === 'polls' });
  await program.parseAsync();
}

// Every server is ended by an `exit` listener, and a signal alone would skip those.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => process.exit(128 + os.constants.signals[signal]));
}

main().catch((error) => {
  console.error(`The benchmark failed: ${error.message}`);
  process.exit(1);
});
