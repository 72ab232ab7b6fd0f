// `npm run fuzz`: feeds damaged input to the readers, and fails on a crash, a hang or growing memory.
// A target is a file in targets/ that exports `seeds()` and `run(bytes)`, which throws on a fault.
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { isMainThread, Worker, workerData } = require('node:worker_threads');
const { Argument, Command } = require('commander');
const { count, duration } = require('../../bench/rig/options');
const { MAX_BYTES, mutate, randomOf } = require('./mutate');

const TARGETS = path.join(__dirname, 'targets');
const HEAP_LIMIT_MB = 256;
const RESIDENT_LIMIT_MB = 1024;
/** Of processor time, so that a busy machine is not taken for a hang. */
const HANG_SECONDS = 5;
const [RUNS, LENGTH] = [0, 1];

/** In a thread of its own, which shares its current input so that a hang can be saved too. */
async function work({ name, seed, seconds, state, input }) {
  const { seeds, run } = require(path.join(TARGETS, name));
  const samples = seeds();
  const below = randomOf(seed);
  for (const endMs = Date.now() + seconds * 1000; Date.now() < endMs; state[RUNS]++) {
    const bytes = mutate(samples, below);
    input.set(bytes);
    state[LENGTH] = bytes.length;
    await run(bytes);
  }
  state[LENGTH] = -1;
}

async function fuzz(name, { seed, seconds }) {
  const state = new Int32Array(new SharedArrayBuffer(8));
  const input = new Uint8Array(new SharedArrayBuffer(MAX_BYTES));
  const worker = new Worker(__filename, {
    workerData: { name, seed, seconds, state, input },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  });
  const residentMb = () => Math.round(process.resourceUsage().maxRSS / 1024);
  let progress = { runs: -1 };
  const watchdog = setInterval(() => {
    if (state[RUNS] !== progress.runs) progress = { runs: state[RUNS], cpu: process.cpuUsage() };
    const isHung = process.cpuUsage(progress.cpu).user > HANG_SECONDS * 1e6;
    if (isHung) worker.emit('error', new Error('It hangs.'));
    else if (residentMb() > RESIDENT_LIMIT_MB) worker.emit('error', new Error('Its memory grows.'));
  }, 1000);

  try {
    await once(worker, 'exit');
    if (state[LENGTH] >= 0) throw new Error('It waits for something that never comes.');
    console.log(
      `${name}: ${state[RUNS]} inputs in ${seconds} s, at most ${residentMb()} MB, no fault.`,
    );
  } catch (error) {
    const file = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-fuzz-')), name);
    fs.writeFileSync(file, input.subarray(0, state[LENGTH]));
    console.error(`${name}: input ${state[RUNS]} is saved as ${file}.\n${error.stack}`);
    process.exitCode = 1;
  }
  clearInterval(watchdog);
  await worker.terminate();
}

function main() {
  const names = fs.readdirSync(TARGETS).map((file) => path.basename(file, '.js'));
  return new Command('npm run fuzz --')
    .addArgument(new Argument('[target]', 'by default, each in turn').choices(names))
    .option('--seconds <n>', 'for each target', duration, 600)
    .option('--seed <n>', 'to repeat a run', count, 1 + (Date.now() % 1e9))
    .action(async (target, options) => {
      console.log(`Seed ${options.seed}`);
      for (const name of target ? [target] : names) await fuzz(name, options);
    })
    .parseAsync();
}

if (isMainThread) main();
else work(workerData);
