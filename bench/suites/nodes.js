// What polls cost the ledger on four nodes, as their rate rises tenfold.
const { Command } = require('commander');
const { Client } = require('pg');
const { percent, table, whole } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { atFixedRate, planConnections } = require('../rig/load');
const { claimCores, cpuSeconds, describeMachine } = require('../rig/machine');
const { count, duration } = require('../rig/options');
const { populate } = require('../rig/population');
const protocols = require('../rig/protocols');
const { startStores } = require('../rig/stores');

const NODES = 4;
const PAYMENTS = 1000;

const sum = (values) => values.reduce((total, value) => total + value, 0);

async function readLedgerLoad(nodes, database) {
  const { rows } = await database.query('SELECT pid FROM pg_stat_activity');
  return {
    statements: sum(await Promise.all(nodes.map((node) => node.total('ledger_statements_total')))),
    cpuByProcess: new Map(rows.map(({ pid }) => [pid, cpuSeconds(pid)])),
  };
}

async function run({ rate, seconds }) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const nodes = [];
  while (nodes.length < NODES) {
    nodes.push(await startGateway({ ...stores, core: cores.server, settings: FLOOD_SETTINGS }));
  }
  const terminals = await populate(nodes[0], { terminalCount: 200, paymentCount: PAYMENTS });
  const database = new Client(stores.postgres.url);
  await database.connect();
  const loads = nodes.map((node, index) => {
    const name = index % 2 === 0 ? 'http' : 'tcp';
    const plans = planConnections(protocols[name], terminals, 64);
    return { protocol: protocols[name], port: node.ports[name], plans };
  });
  const poll = (perSecond, length) =>
    Promise.all(loads.map((load) => atFixedRate(load, perSecond / NODES, length)));

  await poll(rate, 5);
  const rows = [];
  for (const perSecond of [rate, 10 * rate]) {
    const [before, startedAtMs] = [await readLedgerLoad(nodes, database), performance.now()];
    await poll(perSecond, seconds);
    const elapsed = (performance.now() - startedAtMs) / 1000;
    const after = await readLedgerLoad(nodes, database);
    const cpu = [...after.cpuByProcess].map(
      ([pid, used]) => used - (before.cpuByProcess.get(pid) ?? 0),
    );
    rows.push({
      'Polls a second': whole((perSecond * seconds) / elapsed),
      'Ledger statements a second': whole((after.statements - before.statements) / elapsed),
      "PostgreSQL's use of a core": percent(sum(cpu) / elapsed),
    });
  }
  console.log(`\n${describeMachine()}, ${stores.versions}`);
  console.log(`${NODES} nodes, ${whole(PAYMENTS)} payments, ${seconds} s each.\n\n${table(rows)}`);
  await Promise.all([database.end(), ...nodes.map((node) => node.stop())]);
  await stores.stop();
}

module.exports = new Command('nodes')
  .description("the ledger's load on four nodes, as polls rise tenfold")
  .option('--rate <count>', 'the lower rate, in polls a second', count, 1500)
  .option('--seconds <seconds>', 'length of each run', duration, 10)
  .action(run);
