// Polls a second on one core: the gateway beside three baselines, over HTTP and TCP.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { startBaseline } = require('../baselines/start');
const { fillStores } = require('../baselines/store');
const { barChart } = require('../rig/chart');
const { median, percent, table, times, whole, withSpread } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { planConnections, underLoad } = require('../rig/load');
const { claimCores, describeMachine, residentMegabytes, startMeter } = require('../rig/machine');
const { count, duration, someOf } = require('../rig/options');
const { populate } = require('../rig/population');
const { PROFILE_ARGUMENTS, profileDuring } = require('../rig/profile');
const protocols = require('../rig/protocols');
const { startStores } = require('../rig/stores');

const PROTOCOLS = Object.keys(protocols);
const CONTESTANTS = ['gateway', 'cache-aside', 'pipelined', 'constant'];
/** What the gateway's rate should be, as a multiple of each baseline's. */
const TARGETS = { 'cache-aside': { http: 10, tcp: 9 }, pipelined: { http: 2, tcp: 2 } };

const DEFAULT_PAYMENTS = 5000;
/** Each round opens its own connections, and the clock starts once they are all at work. */
const LEAD_IN_MS = 250;

/** One entry for each server over each protocol, with a place for its rounds. */
function makeEntries(servers, terminals, options) {
  return options.protocols.flatMap((protocolName) => {
    const protocol = protocols[protocolName];
    const plans = planConnections(protocol, terminals, options.connections);
    return servers.map((server) => ({
      label: `${protocolName.toUpperCase()} ${server.name}`,
      protocolName,
      server,
      load: {
        protocol,
        port: server.ports[protocolName],
        plans: server.adaptPlans?.(plans, protocol) ?? plans,
      },
      rounds: [],
    }));
  });
}

async function measureRound({ label, server, load }, seconds) {
  const countsBefore = await server.pollCounts?.();
  const round = await underLoad(load, async (tally) => {
    await sleep(LEAD_IN_MS);
    const rightBefore = tally.right;
    const readMeter = startMeter(server.child.pid);
    await sleep(1000 * seconds);
    const spent = readMeter();
    const polls = tally.right - rightBefore;
    return {
      ...spent,
      rate: polls / spent.seconds,
      cpuRate: polls / spent.serverCpuSeconds,
      tryAgain: tally.tryAgain,
    };
  }).catch((cause) => {
    throw new Error(`${label}: ${cause.message}`, { cause });
  });
  if (!countsBefore) return round;
  const counts = await server.pollCounts();
  const hits = counts.cache - countsBefore.cache;
  return { ...round, hits, misses: counts.ledger - countsBefore.ledger };
}

async function runRounds(entries, options) {
  console.error('Warming up');
  for (const entry of entries) await measureRound(entry, options.warmUp);
  for (let number = 1; number <= options.rounds; number++) {
    // Every other round runs backwards, so that neither drift nor a neighbour favours one entry.
    for (const entry of number % 2 === 1 ? entries : entries.toReversed()) {
      entry.rounds.push(await measureRound(entry, options.seconds));
    }
    const rates = entries.map(({ label, rounds }) => `${label} ${whole(rounds.at(-1).rate)}`);
    console.error(`Round ${number} of ${options.rounds}: ${rates.join('; ')}`);
  }
}

function rateRow({ label, server, rounds }) {
  const all = (figure) => rounds.map((round) => round[figure]);
  const total = (figure) => all(figure).reduce((sum, value) => sum + value);
  const hitShare = total('hits') / (total('hits') + total('misses'));
  return {
    Server: label,
    'Polls a second': withSpread(all('rate'), whole),
    'Per second of server CPU': withSpread(all('cpuRate'), whole),
    'Server core': percent(median(all('serverCoreBusy')), 0),
    'Load core': percent(median(all('loadCoreBusy')), 0),
    'Cache hits': server.pollCounts ? percent(hitShare, 2) : '',
    '"Try again"': whole(total('tryAgain')),
  };
}

function ratioRow(ours, baseline) {
  const ratios = (figure) =>
    ours.rounds.map((round, index) => round[figure] / baseline.rounds[index][figure]);
  const target = TARGETS[baseline.server.name]?.[baseline.protocolName];
  const format = target ? times : (share) => percent(share, 0);
  return {
    'Gateway against': baseline.label,
    'Polls a second': withSpread(ratios('rate'), format),
    'Per second of server CPU': withSpread(ratios('cpuRate'), format),
    Target: target ? `${target}x: ${median(ratios('rate')) >= target ? 'met' : 'missed'}` : '',
  };
}

function printFigures(entries, gatewayEntries) {
  console.log(`${table(entries.map(rateRow))}\n`);
  const ratioRows = gatewayEntries.flatMap((ours) =>
    entries
      .filter((entry) => entry !== ours && entry.protocolName === ours.protocolName)
      .map((baseline) => ratioRow(ours, baseline)),
  );
  if (ratioRows.length > 0) console.log(`${table(ratioRows)}\n`);
  console.log('Medians of the rounds (lowest to highest). Ratios are taken within each round.');
  console.log('A server whose core is not full was held back by the load core or the disk.');
}

function writeChart(file, entries) {
  const bars = entries.map(({ label, server, rounds }) => ({
    label,
    value: median(rounds.map(({ rate }) => rate)),
    ours: server.name === 'gateway',
  }));
  fs.writeFileSync(file, barChart('Polls a second on one core', bars));
}

async function printProfile({ server, protocolName, load }, { profile, seconds }) {
  const file = path.resolve(profile, `gateway-${protocolName}.cpuprofile`);
  const summary = await underLoad(load, () =>
    profileDuring(server, file, () => sleep(1000 * seconds)),
  );
  console.log(`\n${file}\n\n${summary}`);
}

async function run(options) {
  const terminalCount = options.terminals;
  const paymentCount = options.payments ?? Math.max(DEFAULT_PAYMENTS, terminalCount);
  if (paymentCount < terminalCount) throw new Error('--payments must be at least --terminals');
  if (options.profile && !options.contestants.includes('gateway')) {
    throw new Error('--profile needs the gateway among --contestants');
  }

  const cores = claimCores();
  const stores = await startStores(cores.load);
  const setting = { core: cores.server, postgres: stores.postgres, redis: stores.redis };
  const gateway = await startGateway({
    ...setting,
    settings: FLOOD_SETTINGS,
    nodeArguments: options.profile ? PROFILE_ARGUMENTS : [],
  });

  const population = `${whole(paymentCount)} payments on ${whole(terminalCount)} terminals`;
  console.error(`Creating ${population}`);
  const terminals = await populate(gateway, { terminalCount, paymentCount });
  const payments = terminals.flatMap((terminal) => terminal.payments);
  await fillStores(stores, payments);

  const baselines = await Promise.all(
    options.contestants
      .filter((name) => name !== 'gateway')
      .map((name) => startBaseline(name, { ...setting, terminals })),
  );
  const servers = options.contestants.includes('gateway') ? [gateway, ...baselines] : baselines;
  const entries = makeEntries(servers, terminals, options);
  await runRounds(entries, options);

  console.log(`\n${describeMachine()}, ${stores.versions}`);
  console.log(
    `${population}, ${options.connections} connections, ` +
      `${options.rounds} x ${options.seconds} s. ` +
      `The gateway ended at ${whole(residentMegabytes(gateway.child.pid))} MiB resident.\n`,
  );
  const gatewayEntries = entries.filter((entry) => entry.server === gateway);
  printFigures(entries, gatewayEntries);
  if (options.chart) writeChart(options.chart, entries);
  if (options.profile) for (const entry of gatewayEntries) await printProfile(entry, options);

  await Promise.all([gateway, ...baselines].map((server) => server.stop()));
  await stores.stop();
}

module.exports = new Command('polls')
  .description('polls a second on one core, beside three baselines')
  .option('--protocols <list>', 'which to measure', someOf(PROTOCOLS), PROTOCOLS)
  .option('--contestants <list>', 'which to measure', someOf(CONTESTANTS), CONTESTANTS)
  .option('--rounds <count>', 'rounds for each contestant and protocol', count, 5)
  .option('--seconds <seconds>', 'length of a round', duration, 2)
  .option('--warm-up <seconds>', 'length of the round that is not counted', duration, 2)
  .option('--connections <count>', 'each has one request in flight', count, 256)
  .option('--terminals <count>', 'each has its own merchant and key', count, 200)
  .option('--payments <count>', `(default: ${DEFAULT_PAYMENTS}, or one a terminal if more)`, count)
  .option('--chart <file>', 'write the rates as an SVG chart')
  .option('--profile <folder>', 'write CPU profiles of the gateway, from one more round')
  .action(run);
