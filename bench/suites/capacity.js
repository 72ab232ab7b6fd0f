// The figures behind `tillgate capacity`, and its Redis estimate beside a real server.
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { Client } = require('pg');
const { percent, table, whole } = require('../rig/figures');
const { startGateway } = require('../rig/gateway');
const { claimCores, describeMachine, startMeter } = require('../rig/machine');
const { count } = require('../rig/options');
const { memoryWithKeys } = require('../rig/redis-fill');
const { askAs, openLine, openShop } = require('../rig/shop');
const { startStores } = require('../rig/stores');

const COMMAND = path.join(__dirname, '../../dist/cli/main.js');
const TILLS = 64;
const KEY_SECONDS = 125;
/** Their rows are deleted within about an hour, so they do not grow from day to day. */
const PASSING_TABLES = ['order_numbers', 'poll_batches', 'sales_journal', 'unseen_approvals'];

/** Resolves with the last payment. */
async function sell(gateway, shop, payments) {
  let left = payments;
  let last;
  async function serve(terminal) {
    const line = await openLine(gateway);
    while (left-- > 0) {
      const payment = await shop.create(line, terminal);
      const target = `/payments/${payment.transactionNo}`;
      await shop.scan(line, payment);
      await shop.approve(line, payment);
      await askAs(line, terminal, 'GET', target);
      last = await askAs(line, terminal, 'POST', `${target}/final`);
    }
    line.close();
  }
  await Promise.all(shop.terminals.map(serve));
  return last;
}

async function tableSizes(database) {
  const { rows } = await database.query(
    `SELECT relname, pg_total_relation_size(relid) AS bytes FROM pg_stat_user_tables
     WHERE relname <> ALL($1) ORDER BY bytes DESC`,
    [PASSING_TABLES],
  );
  return new Map(rows.map(({ relname, bytes }) => [relname, Number(bytes)]));
}

async function measureSales(gateway, postgres, payments) {
  const database = new Client(postgres.url);
  await database.connect();
  const scalar = async (sql) => Number((await database.query(sql)).rows[0].value);
  const walBytes = () => scalar("SELECT pg_current_wal_lsn() - '0/0' AS value");
  const shop = await openShop(gateway, TILLS);
  const warmUp = Math.ceil(payments / 10);
  await sell(gateway, shop, warmUp);

  const walBefore = await walBytes();
  const stopMeter = startMeter(gateway.child.pid);
  const payment = await sell(gateway, shop, payments);
  const { seconds, serverCpuSeconds, loadCoreBusy } = stopMeter();
  const wal = (await walBytes()) - walBefore;

  const sold = warmUp + payments;
  while ((await scalar('SELECT count(*) AS value FROM poll_counts')) < sold) await sleep(500);
  const sizes = [...(await tableSizes(database))];
  await database.end();

  const figures = [
    ["Payments a second of the node's CPU", payments / serverCpuSeconds],
    ["Payments a second of PostgreSQL's core, shared", payments / (seconds * loadCoreBusy)],
    ['WAL bytes a payment', wal / payments],
    ['Table and index bytes a payment', sizes.reduce((sum, [, bytes]) => sum + bytes, 0) / sold],
    ...sizes.slice(0, 4).map(([name, bytes]) => [`of which ${name}`, bytes / sold]),
  ];
  console.log(table(figures.map(([Figure, value]) => ({ Figure, Measured: whole(value) }))));
  return payment;
}

function estimateFor(keyCount) {
  const args = [COMMAND, 'capacity', '--rate', `${keyCount / KEY_SECONDS}`, '--json'];
  return JSON.parse(execFileSync(process.execPath, args)).calculated.usual.redisBytes;
}

async function run({ payments, keys }) {
  const cores = claimCores();
  const { postgres, redis, versions, stop } = await startStores(cores.load);
  const settings = { TILLGATE_RATE_LIMIT: '100000' };
  const gateway = await startGateway({ core: cores.server, postgres, redis, settings });
  console.log(`\n${describeMachine()}, ${versions}\n`);
  const sold = await measureSales(gateway, postgres, payments);
  await gateway.stop();

  const longest = { posId: 16, orderNo: 32, channel: 16, approvalNo: 32 };
  const longIds = Object.entries(longest).map(([name, length]) => [name, 'x'.repeat(length)]);
  const rows = [];
  for (const [Ids, payment, keyCount] of [
    ['usual', sold, keys / 10],
    ['usual', sold, keys],
    ['longest', { ...sold, ...Object.fromEntries(longIds) }, keys / 10],
  ]) {
    const real = await memoryWithKeys(redis.url, payment, keyCount);
    const estimated = estimateFor(keyCount);
    rows.push({
      Keys: whole(keyCount),
      Ids,
      used_memory: whole(real),
      Estimate: whole(estimated),
      Error: percent(estimated / real - 1),
    });
  }
  console.log(`\n${table(rows)}`);
  await stop();
}

module.exports = new Command('capacity')
  .description('the figures behind "tillgate capacity", and its Redis estimate beside a server')
  .option('--payments <count>', 'whole payments to make', count, 20_000)
  .option('--keys <count>', 'Redis keys; a tenth of this is measured too', count, 1_000_000)
  .action(run);
