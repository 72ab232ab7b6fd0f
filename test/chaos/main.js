// npm run chaos [-- --seed N --polls N --faults N --rate N --terminals N --keep]
// npm run chaos -- --judge FOLDER judges a history that was kept.
const { randomInt } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { describe, judge } = require('./checker');
const { runChaos } = require('./run');

const NUMBERS = { seed: randomInt(1e9), polls: 1_000_000, faults: 100, rate: 9000, terminals: 60 };

function readOptions() {
  const options = { keep: { type: 'boolean' }, judge: { type: 'string' } };
  for (const [name, value] of Object.entries(NUMBERS)) {
    options[name] = { type: 'string', default: String(value) };
  }
  const { values } = parseArgs({ options });
  for (const name of Object.keys(NUMBERS)) {
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} must be 1 or more.`);
    values[name] = Number(values[name]);
  }
  return values;
}

async function record({ seed, rate, terminals, ...least }) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-chaos-'));
  console.log(`Seed ${seed}. The history and the nodes' logs go to ${folder}.`);
  await runChaos({
    folder,
    seed,
    rate,
    terminals,
    isDone: ({ faults, polls }) => faults >= least.faults && polls >= least.polls,
    onRound(round, { faults, polls }) {
      const names = round.map(({ name }) => name).join(' + ');
      console.log(`${process.uptime().toFixed(0)} s, ${faults} faults, ${polls} polls: ${names}`);
    },
  });
  return folder;
}

async function main() {
  const options = readOptions();
  const folder = options.judge ?? (await record(options));
  const verdict = await judge(folder);
  console.log(`\n${describe(verdict)}`);
  if (verdict.violations.length > 0 || Object.values(verdict.judged).includes(0)) return 1;
  if (!options.keep && !options.judge) fs.rmSync(folder, { recursive: true });
  return 0;
}

// Exiting, unlike dying of the signal, stops the servers too.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));
main().then(process.exit, (error) => {
  console.error(error);
  process.exit(2);
});
