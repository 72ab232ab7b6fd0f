// How long a poll takes: for one terminal alone, and at half the peak rate while payments are made.
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const { startBaseline } = require('../baselines/start');
const { milliseconds, percentile, table, whole } = require('../rig/figures');
const { FLOOD_SETTINGS, startGateway } = require('../rig/gateway');
const { atFixedRate, planConnections, underLoad } = require('../rig/load');
const { claimCores, describeMachine } = require('../rig/machine');
const { count, duration } = require('../rig/options');
const { populate } = require('../rig/population');
const protocols = require('../rig/protocols');
const { openLine, openShop } = require('../rig/shop');
const { whileSelling } = require('../rig/steady-sales');
const { startStores } = require('../rig/stores');

const CONNECTIONS = 256;
const PEAK_SECONDS = 3;
/** Not counted: the first sales open connections to the ledger, and make Node compile again. */
const LEAD_IN_SECONDS = 5;
const LONE_POLLS = 200;
/** Long enough for the node to fall asleep between polls. */
const LONE_GAP_MS = 10;

const peakOf = (load) =>
  underLoad(load, async (tally) => {
    await sleep(1000 * PEAK_SECONDS);
    const before = tally.right;
    await sleep(1000 * PEAK_SECONDS);
    return (tally.right - before) / PEAK_SECONDS;
  });

async function timeAlone(gateway, name, { signOns: [signOn], polls: [poll] }) {
  const line = await openLine(gateway, name);
  if (signOn) await line.ask(signOn.request);
  const delaysMs = [];
  while (delaysMs.length < LONE_POLLS) {
    await sleep(LONE_GAP_MS);
    const sentAtMs = performance.now();
    const answer = await line.ask(poll.request);
    delaysMs.push(performance.now() - sentAtMs);
    if (!answer.endsWith(poll.expected.toString('latin1'))) throw new Error(`wrong: ${answer}`);
  }
  line.close();
  return delaysMs;
}

/** The delays that the machine and the load generator cause by themselves. */
async function timeConstant(constant, name, { protocol, plans }, rate, seconds) {
  const load = {
    protocol,
    port: constant.ports[name],
    plans: constant.adaptPlans(plans, protocol),
  };
  return afterLeadIn(await atFixedRate(load, rate, LEAD_IN_SECONDS + seconds), rate);
}

const afterLeadIn = (delaysMs, rate) => delaysMs.subarray(Math.round(rate * LEAD_IN_SECONDS));

async function run({ seconds, sales }) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const gateway = await startGateway({ ...stores, core: cores.server, settings: FLOOD_SETTINGS });
  const terminals = await populate(gateway, { terminalCount: 200, paymentCount: 5000 });
  const shop = await openShop(gateway, 20);
  const constant = await startBaseline('constant', { ...stores, core: cores.server, terminals });

  const rows = [];
  for (const [name, protocol] of Object.entries(protocols)) {
    const plans = planConnections(protocol, terminals, CONNECTIONS);
    const load = { protocol, port: gateway.ports[name], plans };
    const rate = (await peakOf(load)) / 2;
    const { result: allDelaysMs, approvalsMs } = await whileSelling(gateway, shop, sales, () =>
      atFixedRate(load, rate, LEAD_IN_SECONDS + seconds),
    );
    const delaysMs = afterLeadIn(allDelaysMs, rate);
    const constantMs = await timeConstant(constant, name, load, rate, seconds);
    rows.push({
      Protocol: name.toUpperCase(),
      'Alone: median': milliseconds(percentile(await timeAlone(gateway, name, plans[0]), 0.5)),
      'Half the peak': whole(rate),
      Median: milliseconds(percentile(delaysMs, 0.5)),
      p99: milliseconds(percentile(delaysMs, 0.99)),
      'p99 with the lead-in': milliseconds(percentile(allDelaysMs, 0.99)),
      "A constant reply's p99": milliseconds(percentile(constantMs, 0.99)),
      'Approvals a second': whole(approvalsMs.length / (LEAD_IN_SECONDS + seconds)),
      'Approval p95': milliseconds(percentile(approvalsMs, 0.95)),
    });
  }
  console.log(`\n${describeMachine()}, ${stores.versions}\n${seconds} s each.\n\n${table(rows)}`);
  await Promise.all([gateway.stop(), constant.stop()]);
  await stores.stop();
}

module.exports = new Command('latency')
  .description("a poll's delay, alone and at half the peak rate")
  .option('--seconds <seconds>', 'length of the run at half the peak', duration, 20)
  .option('--sales <count>', 'payments created and approved a second meanwhile', count, 50)
  .action(run);
