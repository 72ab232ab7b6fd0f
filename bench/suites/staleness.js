// The oldest answer under each fault: the gateway beside cache-aside, on the same servers at the
// same time. Each has a writing node, whose network the faults can reach, and a reading node.
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Command } = require('commander');
const Redis = require('ioredis');
const { Pool } = require('pg');
const { startProxy } = require('../../scripts/proxy');
const { REDIS_FAULTS, stallReplication } = require('../../scripts/redis-faults');
const { startReplica } = require('../../scripts/servers');
const { CREATE_TABLE, createCacheAside } = require('../baselines/refilling');
const { table, whole } = require('../rig/figures');
const { startGateway } = require('../rig/gateway');
const { claimCores, describeMachine } = require('../rig/machine');
const { count, duration } = require('../rig/options');
const { openTill } = require('../rig/till');
const { startStores } = require('../rig/stores');

const POLL_GAP_MS = 20;
/** The approvals are spread over two passes of the relay, so that some meet its worst moment. */
const APPROVALS_SPAN_MS = 400;
/** Long enough for every client to be connected again after the fault before. */
const SETTLE_MS = 800;
const SETTINGS = { TILLGATE_RATE_LIMIT: '1000000' };

/** Each calls `approveAll(how)`, where `how` is a contestant's way to approve. */
const FAULTS = {
  none: (_, approveAll) => approveAll(),
  ...Object.fromEntries(Object.entries(REDIS_FAULTS).map(([name, run]) => [`Redis ${name}`, run])),

  async 'failover to a lagging replica'({ server }, approveAll) {
    const replica = await startReplica(server);
    const client = new Redis(replica.url);
    while (!(await client.info()).includes('master_link_status:up')) await sleep(10);
    await stallReplication(client);
    await approveAll();
    // The replica takes over the master's address, as behind a managed service's endpoint.
    await client.save();
    client.disconnect();
    await server.kill();
    const dumpOf = ({ folder }) => path.join(folder, 'dump.rdb');
    fs.renameSync(dumpOf(replica), dumpOf(server));
    await Promise.all([server.start(), replica.stop()]);
    fs.rmSync(dumpOf(server));
  },

  async 'writer cut off from Redis'({ writersNetwork }, approveAll) {
    writersNetwork.cut();
    await approveAll();
    writersNetwork.heal();
  },

  'UPDATE typed into psql': (_, approveAll) => approveAll('approveInSql'),
};

async function gatewayContestant({ core, postgres, redis, writersNetwork, psql }) {
  const start = (url) => startGateway({ core, postgres, redis: { url }, settings: SETTINGS });
  const [reader, writer] = [await start(redis.url), await start(writersNetwork.url)];
  const till = await openTill(reader);
  const update = "UPDATE payments SET status = 'APPROVED' WHERE transaction_no = $1";
  return {
    create: till.create,
    poll: async (payment) => (await till.poll(payment)).status,
    approve: (payment) => till.approve(payment, writer),
    approveInSql: (payment) => psql.query(update, [payment.transactionNo]),
    stop: () => Promise.all([reader.stop(), writer.stop()]),
  };
}

async function cacheAsideContestant({ postgres, redis, writersNetwork, psql }) {
  await psql.query(CREATE_TABLE);
  const [reader, writer] = [redis, writersNetwork].map(({ url }) =>
    createCacheAside({ redisUrl: url, databaseUrl: postgres.url }),
  );
  return {
    async create() {
      const id = randomUUID();
      await reader.create(id);
      return id;
    },
    poll: reader.poll,
    approve: writer.approve,
    approveInSql: (id) => psql.query("UPDATE aside SET status = 'APPROVED' WHERE id = $1", [id]),
    stop: () => Promise.all([reader.stop(), writer.stop()]),
  };
}

/** An answer's age runs from the approval's acknowledgement to the sending of the poll. */
async function pollWhile(isWatching, sale) {
  for (; isWatching(); await sleep(POLL_GAP_MS)) {
    const ageMs = performance.now() - sale.approvedAtMs;
    sale.stale = (await sale.contestant.poll(sale.payment)) === 'PENDING' && ageMs > 0;
    if (sale.stale) sale.oldestMs = ageMs;
  }
}

function describeOldest(sales) {
  const oldest = `${whole(Math.max(...sales.map((sale) => sale.oldestMs)))} ms`;
  const stuck = sales.filter((sale) => sale.stale).length;
  return stuck === 0 ? oldest : `${oldest}, and ${stuck} of ${sales.length} still stale`;
}

async function measure(fault, stage, contestants, { payments, seconds }) {
  await sleep(SETTLE_MS);
  const sales = [];
  for (let index = 0; index < payments; index++) {
    for (const contestant of contestants) {
      const delayMs = (index * APPROVALS_SPAN_MS) / payments;
      const payment = await contestant.create();
      sales.push({ contestant, payment, delayMs, approvedAtMs: Infinity, oldestMs: 0 });
    }
  }

  let watching = true;
  const polling = Promise.all(sales.map((sale) => pollWhile(() => watching, sale)));
  async function approve(sale, how) {
    await sleep(sale.delayMs);
    await sale.contestant[how](sale.payment);
    sale.approvedAtMs = performance.now();
  }
  await sleep(5 * POLL_GAP_MS);
  await fault(stage, (how = 'approve') => Promise.all(sales.map((sale) => approve(sale, how))));
  await sleep(1000 * seconds);
  watching = false;
  await polling;
  return contestants.map((one) => describeOldest(sales.filter((sale) => sale.contestant === one)));
}

async function run(options) {
  const cores = claimCores();
  const stores = await startStores(cores.load);
  const psql = new Pool({ connectionString: stores.postgres.url });
  const redis = new Redis(stores.redis.url).on('error', () => {});
  const writersNetwork = await startProxy(stores.redis.url);
  const setting = { ...stores, core: cores.server, writersNetwork, psql };
  const contestants = [await gatewayContestant(setting), await cacheAsideContestant(setting)];

  const rows = [];
  for (const [name, fault] of Object.entries(FAULTS)) {
    const stage = { server: stores.redis, redis, writersNetwork };
    const [gateway, cacheAside] = await measure(fault, stage, contestants, options);
    rows.push({ Fault: name, Gateway: gateway, 'Cache-aside': cacheAside });
  }

  console.log(`\n${describeMachine()}, ${stores.versions}`);
  console.log(`${options.payments} payments a fault, watched until ${options.seconds} s after it.`);
  console.log(`\n${table(rows)}\n\nWhat is still stale stays so until its key expires.`);
  redis.disconnect();
  await Promise.all([psql.end(), ...contestants.map((contestant) => contestant.stop())]);
  await Promise.all([writersNetwork.stop(), stores.stop()]);
}

module.exports = new Command('staleness')
  .description('the oldest answer under each fault, beside cache-aside')
  .option('--payments <count>', 'approved during each fault', count, 10)
  .option('--seconds <seconds>', 'how long they are polled after it', duration, 2)
  .action(run);
