// What the reports' counters and indexes cost in whole payments a second.
const fs = require('node:fs');
const path = require('node:path');
const { Command } = require('commander');
const { Client } = require('pg');
const { median, percent, table, whole, withSpread } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { claimCores, describeMachine } = require('../rig/machine');
const { count } = require('../rig/options');
const { openShop, sell } = require('../rig/shop');
const { startStores } = require('../rig/stores');

const MIGRATIONS = ['010_lists.sql', '011_sales_counters.sql'];
const TILLS = 64;
/** Until the first sales are being folded into the counters. */
const WARM_UP_SECONDS = 8;

async function dropIndexesAndTriggers(postgres) {
  const sql = MIGRATIONS.map((name) =>
    fs.readFileSync(path.join(__dirname, '../../migrations', name), 'utf8'),
  ).join();
  const client = new Client(postgres.url);
  await client.connect();
  for (const [, kind, name, table] of sql.matchAll(/CREATE (INDEX|TRIGGER) (\w+).*?ON (\w+)/gs)) {
    await client.query(`DROP ${kind} ${name} ${kind === 'TRIGGER' ? `ON ${table}` : ''}`);
  }
  await client.end();
}

async function measure(alter, seconds) {
  const cores = claimCores();
  const { postgres, redis, stop } = await startStores(cores.load);
  const settings = FLOOD_SETTINGS;
  const gateway = await startGateway({ core: cores.server, postgres, redis, settings });
  await alter?.(postgres);
  const shop = await openShop(gateway, TILLS);
  await sell(gateway, shop, WARM_UP_SECONDS);
  const rate = await sell(gateway, shop, seconds);
  await gateway.stop();
  await stop();
  return rate;
}

async function run({ rounds, seconds }) {
  const [without, ours] = [[], []];
  for (let round = 0; round < rounds; round++) {
    without.push(await measure(dropIndexesAndTriggers, seconds));
    ours.push(await measure(undefined, seconds));
  }
  const row = {
    'Payments a second, without': withSpread(without, whole),
    'With counters and indexes': withSpread(ours, whole),
    Cost: percent(1 - median(ours) / median(without)),
  };
  console.log(`\n${describeMachine()}\n${TILLS} tills, ${rounds} x ${seconds} s.\n`);
  console.log(table([row]));
}

module.exports = new Command('write-cost')
  .description("whole payments a second with and without the reports' counters and indexes")
  .option('--rounds <count>', 'each starts both gateways afresh', count, 3)
  .option('--seconds <count>', 'length of a round', count, 6)
  .action(run);
