// 100,000 merchants and terminals: their import, the poll rate, memory, and a restart under load.
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { addPayments, importMerchants } = require('../rig/crowd');
const { median, milliseconds, percent, percentile, table, whole } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { planConnections, underLoad } = require('../rig/load');
const { claimCores, describeMachine, residentMegabytes, startMeter } = require('../rig/machine');
const { count, duration, someOf } = require('../rig/options');
const { PROFILE_ARGUMENTS, profileDuring } = require('../rig/profile');
const protocols = require('../rig/protocols');
const { CHANNEL_ID, openShop } = require('../rig/shop');
const { whileSelling } = require('../rig/steady-sales');
const { startStores } = require('../rig/stores');

const FEW = 200;
const CONNECTIONS = 256;
const SALES_A_SECOND = 20;
/** A node is back when a second has this share of its earlier rate. */
const BACK_SHARE = 0.9;
const GIVE_UP_MS = 30_000;

async function rateDuring(gateway, tally, seconds) {
  const [before, readMeter] = [tally.right, startMeter(gateway.child.pid)];
  await sleep(1000 * seconds);
  const spent = readMeter();
  const polls = tally.right - before;
  return { ...spent, rate: polls / spent.seconds, cpuRate: polls / spent.serverCpuSeconds };
}

const loadOn = (gateway, name, plans) => ({
  protocol: protocols[name],
  port: gateway.ports[name],
  plans,
});

async function compare(gateway, name, plans, { rounds, seconds, profile }) {
  const measure = (size) =>
    underLoad(loadOn(gateway, name, plans[size]), async (tally) => {
      // Long enough for the last round's poll counts to have been saved.
      await sleep(2000);
      return rateDuring(gateway, tally, seconds);
    });
  await measure('many');
  const pairs = [];
  while (pairs.length < rounds)
    pairs.push({ few: await measure('few'), many: await measure('many') });
  if (profile) {
    const file = `${profile}/scale-${name}.cpuprofile`;
    const work = () => profileDuring(gateway, file, () => sleep(1000 * seconds));
    console.log(await underLoad(loadOn(gateway, name, plans.many), work));
  }
  const of = (figure) => median(pairs.map(figure));
  return {
    few: of(({ few }) => few.rate),
    many: of(({ many }) => many.rate),
    share: of(({ few, many }) => many.rate / few.rate),
    cpuShare: of(({ few, many }) => many.cpuRate / few.cpuRate),
    loadCore: of(({ many }) => many.loadCoreBusy),
    megabytes: residentMegabytes(gateway.child.pid),
  };
}

/** From the start of the process, so the time includes loading the terminals and signing on. */
function timeComeback(gateway, shop, name, plans, rate) {
  const sinceStartMs = () => performance.now() - gateway.startedAtMs;
  return whileSelling(gateway, shop, SALES_A_SECOND, () =>
    underLoad(loadOn(gateway, name, plans), async (tally) => {
      while (sinceStartMs() < GIVE_UP_MS) {
        if ((await rateDuring(gateway, tally, 1)).rate >= BACK_SHARE * rate) return sinceStartMs();
      }
      return Infinity;
    }),
  );
}

async function run(options) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const nodeArguments = options.profile ? PROFILE_ARGUMENTS : [];
  const start = () =>
    startGateway({ ...stores, core: cores.server, settings: FLOOD_SETTINGS, nodeArguments });
  let gateway = await start();
  const shop = await openShop(gateway, 10);
  const imported = await importMerchants(stores.postgres, options.terminals, CHANNEL_ID);
  await addPayments(stores.postgres, imported.terminals);

  const rows = [];
  for (const name of options.protocols) {
    const plan = (terminals) => planConnections(protocols[name], terminals, CONNECTIONS);
    const plans = { few: plan(imported.terminals.slice(0, FEW)), many: plan(imported.terminals) };
    const figures = await compare(gateway, name, plans, options);
    await gateway.stop();
    gateway = await start();
    const comeback = await timeComeback(gateway, shop, name, plans.many, figures.many);
    rows.push({
      Protocol: name.toUpperCase(),
      [`${FEW} terminals`]: whole(figures.few),
      [whole(options.terminals)]: whole(figures.many),
      Kept: percent(figures.share, 0),
      'Kept, by server CPU': percent(figures.cpuShare, 0),
      'Load core': percent(figures.loadCore, 0),
      Memory: `${whole(figures.megabytes)} MiB`,
      'Restart: ready': `${(gateway.readyMs / 1000).toFixed(1)} s`,
      'Back at its rate': `${(comeback.result / 1000).toFixed(1)} s`,
      'Approval p95 meanwhile': milliseconds(percentile(comeback.approvalsMs, 0.95)),
    });
  }

  console.log(`\n${describeMachine()}, ${stores.versions}`);
  console.log(
    `Importing ${whole(options.terminals)} merchants with a terminal each took ` +
      `${imported.seconds.toFixed(1)} s. Polls a second, ${options.rounds} x ${options.seconds} s:\n`,
  );
  console.log(table(rows));
  await gateway.stop();
  await stores.stop();
}

const PROTOCOLS = Object.keys(protocols);

module.exports = new Command('scale')
  .description('100,000 terminals: import, poll rate, memory, and a restart under load')
  .option('--protocols <list>', 'which to measure', someOf(PROTOCOLS), PROTOCOLS)
  .option('--terminals <count>', 'each has its own merchant, key and payment', count, 100_000)
  .option('--rounds <count>', 'pairs of rounds with few terminals and with all', count, 3)
  .option('--seconds <seconds>', 'length of a round', duration, 4)
  .option('--profile <folder>', 'write CPU profiles of the gateway, from one more round')
  .action(run);
