// What a node keeps of its poll rate, and what its approvals pay, when Redis hangs under a flood.
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { median, percent, percentile, table, times, whole, withSpread } = require('../rig/figures');
const { startGateway } = require('../rig/gateway');
const { planConnections, underLoad } = require('../rig/load');
const { claimCores, describeMachine, startMeter } = require('../rig/machine');
const { count, duration, someOf } = require('../rig/options');
const { populate } = require('../rig/population');
const protocols = require('../rig/protocols');
const { openTill } = require('../rig/till');
const { startStores } = require('../rig/stores');

const PROTOCOLS = Object.keys(protocols);
const APPROVAL_GAP_MS = 20;
const LEAD_IN_MS = 250;
const TERMINALS = 200;
const SETTINGS = { TILLGATE_RATE_LIMIT: '1000000', TILLGATE_PAYMENT_TTL_SECONDS: '3600' };

/** At a fixed rate, so that a slow approval does not hold back those behind it. */
function timeApprovals(till, payments) {
  return Promise.all(
    payments.map(async (payment, index) => {
      await sleep(index * APPROVAL_GAP_MS);
      const sentAtMs = performance.now();
      await till.approve(payment);
      return performance.now() - sentAtMs;
    }),
  );
}

async function measure({ gateway, till, redis }, load, seconds, hung) {
  const length = Math.ceil((1000 * seconds) / APPROVAL_GAP_MS);
  const payments = await Promise.all(Array.from({ length }, till.create));
  // Redis must be back in use after the round before.
  const { cache: hits } = await gateway.pollCounts();
  while ((await gateway.pollCounts()).cache === hits) await till.poll(payments[0]);

  return underLoad(load, async (tally) => {
    await sleep(LEAD_IN_MS);
    // The round includes the moment of the hang, with its time-out.
    if (hung) redis.pause();
    const [rightBefore, readMeter] = [tally.right, startMeter(gateway.child.pid)];
    const approvalsMs = await timeApprovals(till, payments);
    const spent = readMeter();
    const rate = (tally.right - rightBefore) / spent.seconds;
    redis.resume();
    return { ...spent, rate, approvalsMs, tryAgain: tally.tryAgain };
  });
}

function rowsOf(name, rounds) {
  const approvalMs = (state) =>
    percentile(
      rounds.flatMap((round) => round[state].approvalsMs),
      0.95,
    );
  const kept = rounds.map(({ healthy, hung }) => hung.rate / healthy.rate);
  return ['healthy', 'hung'].map((state) => {
    const all = (figure) => rounds.map((round) => round[state][figure]);
    const ifHung = (text) => (state === 'hung' ? text : '');
    return {
      Protocol: name.toUpperCase(),
      Redis: state,
      'Polls a second': whole(median(all('rate'))),
      'Kept (target 60%)': ifHung(withSpread(kept, (share) => percent(share, 0))),
      'Failed polls': whole(all('tryAgain').reduce((sum, failed) => sum + failed)),
      'Approval p95': `${approvalMs(state).toFixed(1)} ms`,
      'Rise (at most 2x)': ifHung(times(approvalMs('hung') / approvalMs('healthy'))),
      'Server core': percent(median(all('serverCoreBusy')), 0),
      'Load core': percent(median(all('loadCoreBusy')), 0),
    };
  });
}

async function run(options) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const { postgres, redis } = stores;
  const gateway = await startGateway({ core: cores.server, postgres, redis, settings: SETTINGS });
  const terminalCount = Math.min(TERMINALS, options.payments);
  const terminals = await populate(gateway, { terminalCount, paymentCount: options.payments });
  const setting = { gateway, redis, till: await openTill(gateway) };

  const rows = [];
  for (const name of options.protocols) {
    const protocol = protocols[name];
    const plans = planConnections(protocol, terminals, options.connections);
    const load = { protocol, port: gateway.ports[name], plans };
    const round = async (seconds) => ({
      healthy: await measure(setting, load, seconds, false),
      hung: await measure(setting, load, seconds, true),
    });
    await round(options.warmUp);
    const rounds = [];
    while (rounds.length < options.rounds) rounds.push(await round(options.seconds));
    rows.push(...rowsOf(name, rounds));
  }

  console.log(`\n${describeMachine()}, ${stores.versions}`);
  console.log(
    `${whole(options.payments)} payments, ${options.connections} connections, ` +
      `${1000 / APPROVAL_GAP_MS} approvals a second, ${options.rounds} x ${options.seconds} s.\n`,
  );
  console.log(table(rows));
  await gateway.stop();
  await stores.stop();
}

module.exports = new Command('hung-redis')
  .description('polls and approvals on one node while Redis hangs under a flood of polls')
  .option('--protocols <list>', 'which to measure', someOf(PROTOCOLS), PROTOCOLS)
  .option('--rounds <count>', 'pairs of a healthy and a hung round', count, 3)
  .option('--seconds <seconds>', 'length of a round', duration, 3)
  .option('--warm-up <seconds>', 'length of the rounds that are not counted', duration, 1)
  .option('--connections <count>', 'each has one poll in flight', count, 256)
  .option('--payments <count>', 'how many are polled', count, 5000)
  .action(run);
