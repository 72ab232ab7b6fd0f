// The capture tools: `inspect` beside tshark, and how long a replay takes.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Command } = require('commander');
const { locate } = require('../../scripts/programs');
const { pcapHeader, pcapRecord, START_MS, TcpTalk } = require('../../test/capture/support/packets');
const { COFFEE, terminal } = require('../../test/capture/support/standard');
const { table, times, whole } = require('../rig/figures');
const { describeMachine } = require('../rig/machine');
const { count, someOf } = require('../rig/options');

const TILLGATE = [process.execPath, path.join(__dirname, '../../dist/cli/main.js')];
const EXAMPLE = path.join(__dirname, '../../examples/shop.txt');
const PARTS = ['inspect', 'long', 'replay'];
const TERMINALS = 100;
const SALE = [
  ['PC', 'PENDING ISSUED 1'],
  ['PL', 'PENDING ISSUED 1'],
  ['PL', 'PENDING SCANNED 2'],
  ['PL', 'APPROVED APPROVED 3 30018842'],
  ['OK', 'APPROVED CONFIRMED 4 30018842'],
];
const FRAMES_IN_A_SALE = 2 * SALE.length;

/** Terminals that each hold a connection and sell in step. Every packet after the handshake is a frame. */
function writeCapture(file, payments) {
  const clock = { ms: START_MS };
  const tills = Array.from({ length: Math.min(TERMINALS, payments) }, (_, index) => {
    const ends = [
      { address: `192.0.2.${10 + index}`, port: 40000 },
      { address: '192.0.2.1', port: 7700 },
    ];
    return { talk: new TcpTalk({ ends, clock }).open(), ask: terminal(`POS-${index}`) };
  });
  const flush = () => {
    const segments = tills.flatMap(({ talk }) => talk.segments.splice(0));
    const records = segments.sort((a, b) => a.atMs - b.atMs).map((segment) => pcapRecord(segment));
    fs.appendFileSync(file, Buffer.concat(records));
  };
  fs.writeFileSync(file, pcapHeader());
  for (let sold = 0; sold < payments; sold += tills.length) {
    for (const [type, state] of SALE) {
      tills.slice(0, payments - sold).forEach(({ talk, ask }, index) => {
        const transactionNo = `270102${String(sold + index).padStart(14, '0')}`;
        talk.say(ask(type, { ...COFFEE, transactionNo, orderNo: `A-${sold + index}` }, state));
      });
    }
    flush();
  }
  for (const { talk } of tills) talk.close();
  flush();
  return file;
}

/** Runs a command with its output piped to `wc -l`, and fails unless it prints that many lines. */
async function measure(command, lines) {
  const counter = spawn('wc', ['-l'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const startMs = performance.now();
  const child = spawn(command[0], command.slice(1), { stdio: ['ignore', counter.stdin, 'ignore'] });
  counter.stdin.destroy();
  let megabytes = 0;
  const watch = setInterval(() => {
    const status = fs.readFileSync(`/proc/${child.pid}/status`, 'utf8');
    megabytes = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] / 1024) || megabytes;
  }, 20);
  child.on('exit', () => clearInterval(watch));
  const [[status], [printed]] = await Promise.all([
    once(child, 'exit'),
    once(counter.stdout, 'data'),
  ]);
  if (status !== 0 || Number(printed) !== lines) {
    throw new Error(`${command.join(' ')} ended with ${status} after ${Number(printed)} lines`);
  }
  return { seconds: (performance.now() - startMs) / 1000, megabytes };
}

async function run({ frames, payments, parts, folder }) {
  if (!folder) {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-captures-'));
    process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  }
  function captureOf(sales) {
    const file = path.join(folder, `${sales}.pcap`);
    if (!fs.existsSync(file)) fs.renameSync(writeCapture(`${file}.part`, sales), file);
    return file;
  }
  const rows = [];
  async function add(name, command, lines, target = '') {
    const { seconds, megabytes } = await measure(command, lines);
    const row = {
      Run: name,
      Seconds: seconds.toFixed(2),
      'Peak MB': whole(megabytes),
      Target: target,
    };
    console.error(Object.values(row).join('; '));
    rows.push(row);
    return seconds;
  }
  const inspect = (file) => [...TILLGATE, 'inspect', file, '--json'];
  const sales = Math.ceil(frames / FRAMES_IN_A_SALE);
  const lines = sales * FRAMES_IN_A_SALE;

  let comparison = '';
  if (parts.includes('inspect')) {
    const file = captureOf(sales);
    const tshark = [
      locate('tshark'),
      '-n',
      '-r',
      file,
      '-Y',
      'tcp.len > 0',
      '-T',
      'fields',
      '-e',
      'tcp.payload',
    ];
    const ours = await add(`inspect, ${whole(lines)} frames`, inspect(file), lines, 'under 300 MB');
    const theirs = await add('tshark, the same payloads', tshark, lines);
    const [version] = execFileSync(tshark[0], ['-v'], { encoding: 'utf8', stdio: 'pipe' }).match(
      /[\d.]{3,}/,
    );
    comparison = `inspect is ${times(theirs / ours)} as fast as tshark ${version}. Target: 3x.`;
  }
  if (parts.includes('long')) {
    await add(
      `inspect, ${whole(10 * lines)} frames`,
      inspect(captureOf(10 * sales)),
      10 * lines,
      'no more memory',
    );
  }
  if (parts.includes('replay')) {
    await add('inspect, 10 frames', inspect(captureOf(1)), FRAMES_IN_A_SALE, 'under 0.5 s');
    await add('replay, the example', [...TILLGATE, 'replay', EXAMPLE], 1, 'under 10 s');
    await add(
      `replay, ${whole(payments)} payments`,
      [...TILLGATE, 'replay', captureOf(payments)],
      1,
      'under 60 s',
    );
  }
  console.log(`\n${describeMachine()}\n\n${table(rows)}\n\n${comparison}`);
}

module.exports = new Command('captures')
  .description('inspect beside tshark, and replay')
  .option(
    '--frames <n>',
    'in the capture to inspect; "long" has ten times as many',
    count,
    1_000_000,
  )
  .option('--payments <n>', 'in the capture to replay', count, 1000)
  .option('--parts <names>', PARTS.join(', '), someOf(PARTS), PARTS)
  .option('--folder <path>', 'keep the captures there, for the next run (about 2.5 GB)')
  .action(run);
