// How soon a waiting till hears of an approval made on another node, and what waiters cost.
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { percent, percentile, table, whole } = require('../rig/figures');
const { HEADER_WIDTH, LENGTH_WIDTH, frame, header } = require('../rig/frames');
const { startGateway } = require('../rig/gateway');
const { claimCores, describeMachine, residentMegabytes, startMeter } = require('../rig/machine');
const { count, someOf } = require('../rig/options');
const protocols = require('../rig/protocols');
const { askAs, openLine, openShop } = require('../rig/shop');
const { startStores } = require('../rig/stores');

const PROTOCOLS = Object.keys(protocols);
const CACHES = ['redis', 'none'];
const SETTINGS = { TILLGATE_RATE_LIMIT: '100000', TILLGATE_PAYMENT_TTL_SECONDS: '3600' };
const WAITS_PER_TERMINAL = 25;
const LANES = 50;
/** Approvals fall evenly over one period of the node's own looks at its waiters. */
const SPREAD_MS = 500;
const HELD_FIRST_MS = 50;
const IDLE_MS = 2000;

/** Resolves with a connection whose `wait` resolves with a response code. */
async function connectTill(gateway, protocol, terminal) {
  const line = await openLine(gateway, protocol);
  for (const { request } of protocols[protocol].signOn(terminal)) await line.ask(request);
  async function wait({ transactionNo }) {
    if (protocol === 'http') {
      const target = `/payments/${transactionNo}?after=1&wait=60`;
      return (await askAs(line, terminal, 'GET', target)).responseCode;
    }
    const reply = await line.ask(frame(`${header('PW', 1, terminal.posId)}${transactionNo}000160`));
    return reply.slice(LENGTH_WIDTH + HEADER_WIDTH).slice(0, 4);
  }
  return { wait, close: line.close };
}

/** Calls `work` with each index below `total`, and a line to `gateway` that is free. */
function inLanes(gateway, total, work) {
  let next = 0;
  const lane = async () => {
    const line = await openLine(gateway);
    while (next < total) await work(next++, line);
    line.close();
  };
  return Promise.all(Array.from({ length: LANES }, lane));
}

async function measurePush({ shop, approver, holder, protocol }, samples) {
  const delays = [];
  await inLanes(approver, samples, async (index, line) => {
    const terminal = shop.terminals[index % shop.terminals.length];
    const payment = await shop.create(line, terminal);
    const till = await connectTill(holder, protocol, terminal);
    const hear = async () => {
      assert.equal(await till.wait(payment), '0000');
      return performance.now();
    };
    const approve = async () => {
      await sleep(HELD_FIRST_MS + Math.random() * SPREAD_MS);
      await shop.approve(line, payment);
      return performance.now();
    };
    const [heardAtMs, acknowledgedAtMs] = await Promise.all([hear(), approve()]);
    delays.push(heardAtMs - acknowledgedAtMs);
    till.close();
  });
  const at = (share) => percentile(delays, share).toFixed(1);
  return `${at(0.5)} / ${at(0.95)} / ${at(1)}`;
}

async function measure(setting, crowd, { samples }) {
  const { approver, holder, protocol } = setting;
  const { pid } = holder.child;
  const alone = await measurePush(setting, samples);

  const before = residentMegabytes(pid);
  const tills = [];
  let ended = 0;
  await inLanes(approver, crowd.length, async (index) => {
    const till = await connectTill(holder, protocol, crowd[index].terminal);
    const countEnd = () => ended++;
    till.wait(crowd[index].payment).then(countEnd, countEnd);
    tills.push(till);
  });
  // A wait's first look-up counts as a poll, and comes after it is registered.
  const begun = ({ cache, ledger }) => cache + ledger >= samples + crowd.length;
  while (ended === 0 && !begun(await holder.pollCounts())) await sleep(100);

  const stopMeter = startMeter(pid);
  await sleep(IDLE_MS);
  const { seconds, serverCpuSeconds } = stopMeter();
  const crowded = await measurePush(setting, samples);
  const after = residentMegabytes(pid);
  assert.equal(ended, 0, `${ended} of the waits were not held`);
  for (const till of tills) till.close();

  return {
    'Delay, ms': alone,
    [`Beside ${whole(crowd.length)} waiters`]: crowded,
    'MiB resident': `${whole(before)} to ${whole(after)}`,
    'KiB a waiter': whole((1024 * (after - before)) / crowd.length),
    'CPU to hold them': percent(serverCpuSeconds / seconds, 0),
  };
}

async function run(options) {
  const cores = claimCores();
  const { postgres, redis, versions, stop } = await startStores(cores.load);
  const start = (core, cache) =>
    startGateway({ core, postgres, redis: cache === 'redis' && redis, settings: SETTINGS });

  const founder = await start(cores.server, 'redis');
  const terminalCount = Math.max(LANES, Math.ceil(options.waiters / WAITS_PER_TERMINAL));
  const shop = await openShop(founder, terminalCount);
  const crowd = [];
  await inLanes(founder, options.waiters, async (index, line) => {
    const terminal = shop.terminals[index % terminalCount];
    crowd.push({ terminal, payment: await shop.create(line, terminal) });
  });
  await founder.stop();

  const rows = [];
  for (const cache of options.caches) {
    const approver = await start(cores.load, cache);
    for (const protocol of options.protocols) {
      const holder = await start(cores.server, cache);
      const figures = await measure({ shop, approver, holder, protocol }, crowd, options);
      rows.push({ Cache: cache, Protocol: protocol, ...figures });
      await holder.stop();
    }
    await approver.stop();
  }
  console.log(`\n${describeMachine()}, ${versions}`);
  console.log(`Delays are the median / p95 / longest of ${options.samples}.\n\n${table(rows)}`);
  await stop();
}

module.exports = new Command('push')
  .description('the delay from an approval to a waiting till, alone and beside many waiters')
  .option('--protocols <list>', 'which to measure', someOf(PROTOCOLS), PROTOCOLS)
  .option('--caches <list>', 'which to measure', someOf(CACHES), CACHES)
  .option('--samples <count>', 'approvals for each figure', count, 400)
  .option('--waiters <count>', 'each has its own connection and payment', count, 10_000)
  .action(run);
