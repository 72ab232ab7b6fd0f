// Whole payments a second (create, approve, FINAL), beside pgbench running the same statements.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { preparePgbench } = require('../baselines/pgbench');
const { median, percent, table, times, whole, withSpread } = require('../rig/figures');
const { startGateway } = require('../rig/gateway');
const { claimCores, describeMachine, startMeter } = require('../rig/machine');
const { count } = require('../rig/options');
const { PROFILE_ARGUMENTS, profileDuring } = require('../rig/profile');
const { openShop, sell } = require('../rig/shop');
const { startStores } = require('../rig/stores');

/** As many as the gateway's pool for payments has. */
const PGBENCH_CLIENTS = 10;
/** For a gateway that was frozen to catch up with the ledger. */
const THAW_MS = 1000;

async function run({ rounds, seconds, tills, profile }) {
  const cores = claimCores();
  const { postgres, redis, versions, stop } = await startStores(cores.load);
  const gateway = await startGateway({
    core: cores.server,
    postgres,
    redis,
    settings: { TILLGATE_RATE_LIMIT: '100000' },
    nodeArguments: profile ? PROFILE_ARGUMENTS : [],
  });
  const shop = await openShop(gateway, tills);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tillgate-bench-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const pgbench = await preparePgbench({
    url: postgres.url,
    core: cores.server,
    merchantId: shop.merchantId,
    clients: PGBENCH_CLIENTS,
    folder,
  });

  // The gateway is frozen meanwhile, or its relay would work through pgbench's payments.
  const alone = (mode) => () => {
    gateway.child.kill('SIGSTOP');
    return pgbench(mode, seconds).finally(() => gateway.child.kill('SIGCONT'));
  };
  const contestants = [
    ['gateway', () => sell(gateway, shop, seconds)],
    ['pgbench, extended', alone('extended')],
    ['pgbench, prepared', alone('prepared')],
  ].map(([name, measure]) => ({ name, measure, rates: [], spent: [] }));

  const [ours] = contestants;
  // A first round warms up.
  for (const { measure } of contestants) await measure();
  // In turns, so that all meet the same growing tables and the same moods of the machine.
  for (let round = 0; round < rounds; round++) {
    for (const { measure, rates, spent } of contestants) {
      if (measure === ours.measure) await sleep(THAW_MS);
      const stopMeter = startMeter(gateway.child.pid);
      rates.push(await measure());
      spent.push(stopMeter());
    }
  }
  if (profile) {
    const file = path.resolve(profile, 'sales.cpuprofile');
    console.log(await profileDuring(gateway, file, ours.measure));
  }

  const rows = contestants.map(({ name, rates, spent }) => ({
    Client: name,
    'Payments a second': withSpread(rates, whole),
    "Gateway's share": times(median(ours.rates) / median(rates)),
    "Client's core": percent(median(spent.map((one) => one.serverCoreBusy)), 0),
    "PostgreSQL's core": percent(median(spent.map((one) => one.loadCoreBusy)), 0),
  }));
  console.log(`\n${describeMachine()}, ${versions}`);
  console.log(`${tills} tills, ${rounds} x ${seconds} s.\n\n${table(rows)}`);
  await gateway.stop();
  await stop();
}

module.exports = new Command('sales')
  .description('whole payments a second, beside pgbench running the same statements')
  .option('--rounds <count>', 'rounds for each contestant', count, 3)
  .option('--seconds <count>', 'length of a round', count, 3)
  .option('--tills <count>', 'each has one request in flight', count, 64)
  .option('--profile <folder>', 'write a CPU profile of the gateway, from one more round')
  .action(run);
