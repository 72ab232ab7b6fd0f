// Ledger statements for each payment that is polled once a second, counted by PostgreSQL itself.
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { Client } = require('pg');
const { startPostgres, startRedis } = require('../../scripts/servers');
const { percent, whole } = require('../rig/figures');
const { startGateway } = require('../rig/gateway');
const { claimCores, describeMachine } = require('../rig/machine');
const { count } = require('../rig/options');
const { openTill } = require('../rig/till');

const LONGEST_WAIT_POLLS = 120;
const TARGET = 4;
const SETTINGS = { TILLGATE_RATE_LIMIT: '1000000', TILLGATE_PAYMENT_TTL_SECONDS: '3600' };

async function pollEverySecond(till, payment, firstAtMs, polls) {
  for (let poll = 0; poll < polls; poll++) {
    await sleep(Math.max(0, firstAtMs + 1000 * poll - performance.now()));
    const { status } = await till.poll(payment);
    if (status !== 'PENDING') throw new Error(`a pending payment was shown as ${status}`);
  }
}

async function run(options) {
  const cores = claimCores();
  const settings = { shared_preload_libraries: 'pg_stat_statements' };
  const [postgres, redis] = await Promise.all([startPostgres({ settings }), startRedis()]);
  const gateway = await startGateway({ core: cores.server, postgres, redis, settings: SETTINGS });
  const till = await openTill(gateway);
  const payments = [];
  while (payments.length < options.payments) payments.push(await till.create());

  const database = new Client(postgres.url);
  await database.connect();
  await database.query('CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()');
  const startMs = performance.now();
  await Promise.all(
    payments.map((payment, index) =>
      pollEverySecond(till, payment, startMs + (1000 * index) / payments.length, options.polls),
    ),
  );
  const { rows } = await database.query('SELECT sum(calls)::int AS calls FROM pg_stat_statements');
  const [{ calls }] = rows;
  const { cache, ledger } = await gateway.pollCounts();

  const each = (calls / payments.length) * (LONGEST_WAIT_POLLS / options.polls);
  const scaled = options.polls === LONGEST_WAIT_POLLS ? '' : `, scaled from ${options.polls}`;
  console.log(`\n${describeMachine()}`);
  console.log(
    `${whole(cache + ledger)} polls of ${whole(payments.length)} payments, ` +
      `${percent(cache / (cache + ledger), 2)} from the cache: ${whole(calls)} statements.\n` +
      `${each.toFixed(2)} for a payment's ${LONGEST_WAIT_POLLS} polls${scaled}. ` +
      `Target, under ${TARGET}: ${each < TARGET ? 'met' : 'missed'}.`,
  );
  await Promise.all([database.end(), gateway.stop()]);
  await Promise.all([postgres.stop(), redis.stop()]);
}

module.exports = new Command('statements')
  .description('ledger statements for a polled payment, background work included')
  .option('--payments <count>', 'how many are polled at once', count, 1000)
  .option('--polls <count>', 'for each payment, a second apart', count, LONGEST_WAIT_POLLS)
  .action(run);
