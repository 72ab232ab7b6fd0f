// Whether memory, sockets and Redis keys level off under a long mixed load.
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { table, whole } = require('../rig/figures');
const { adminKey, runCommand, startGateway } = require('../rig/gateway');
const { claimCores, describeMachine, residentMegabytes } = require('../rig/machine');
const { count, duration } = require('../rig/options');
const { startStores } = require('../rig/stores');

const SAMPLES = 10;

/** Whole sales, with cancels, refunds and waits, from the product's own simulated terminals. */
async function sell({ ports }, rate, seconds, ...options) {
  // prettier-ignore
  const args = [
    'load', '--json', '--rate', rate, '--seconds', seconds, '--max-p95', 60_000,
    '--url', `http://127.0.0.1:${ports.http}`, '--admin', `http://127.0.0.1:${ports.admin}`,
    ...options,
  ];
  // It exits with 1 if any request failed, and its figures then say which.
  const { stdout, stderr } = await runCommand(args.map(String), {
    TILLGATE_ADMIN_KEY: adminKey,
  }).catch((error) => error);
  return JSON.parse(stdout || JSON.stringify({ shortfalls: [stderr] })).shortfalls;
}

async function searchUntil(gateway, endMs) {
  while (performance.now() < endMs) {
    await gateway.admin('/payments?limit=100');
    await sleep(200);
  }
}

async function sample(gateway, seconds) {
  const startMs = performance.now();
  const rows = [];
  for (let number = 1; number <= SAMPLES; number++) {
    await sleep(startMs + (1000 * seconds * number) / SAMPLES - performance.now());
    rows.push({
      Minute: ((seconds * number) / SAMPLES / 60).toFixed(1),
      'Polls so far': whole(await gateway.total('polls_total')),
      'Resident MiB': whole(residentMegabytes(gateway.child.pid)),
      'Open files': whole(fs.readdirSync(`/proc/${gateway.child.pid}/fd`).length),
      'Redis keys': whole(await gateway.total('redis_keys')),
    });
    console.error(Object.values(rows.at(-1)).join('  '));
  }
  return rows;
}

async function run({ minutes, rate }) {
  const seconds = Math.ceil(60 * minutes);
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const gateway = await startGateway({ ...stores, core: cores.server, sandbox: true });
  const [rows, overHttp, overTcp] = await Promise.all([
    sample(gateway, seconds),
    sell(gateway, rate, seconds),
    sell(gateway, rate, seconds, '--tcp', `127.0.0.1:${gateway.ports.tcp}`),
    searchUntil(gateway, performance.now() + 1000 * seconds),
  ]);
  console.log(`\n${describeMachine()}, ${stores.versions}\n\n${table(rows)}\n`);
  console.log(`Stale answers: ${await gateway.total('stale_answers_total')}.`);
  console.log([...overHttp, ...overTcp].join('\n') || 'No request failed.');
  await gateway.stop();
  await stores.stop();
}

module.exports = new Command('soak')
  .description('memory, sockets and Redis keys under a long mixed load')
  .option('--minutes <count>', 'how long', duration, 30)
  .option('--rate <count>', 'polls a second over each protocol', count, 200)
  .action(run);
