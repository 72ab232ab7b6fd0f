// `npm run bench` runs every suite with its defaults; `npm run bench -- NAME [options]` runs one.
// A suite is a file in suites/ that exports a commander Command.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Command } = require('commander');

async function main() {
  const folder = path.join(__dirname, 'suites');
  const suites = fs.readdirSync(folder).map((file) => require(path.join(folder, file)));
  if (process.argv.length === 2) {
    for (const suite of suites) await suite.parseAsync([], { from: 'user' });
    return;
  }
  const program = new Command('npm run bench --').description('With no suite, runs them all.');
  for (const suite of suites) program.addCommand(suite);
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
