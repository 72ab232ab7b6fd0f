// Every fault of the run. Two that `use` the same thing are never injected together. A fault
// `excuses` "try again" or silence from the nodes that it names, and no others. Each leaves
// everything in working order.
const { execFile } = require('node:child_process');
const fs = require('node:fs/promises');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { Client } = require('pg');
const { succeeded } = require('../../dist/load/link');
const { REDIS_FAULTS, stallReplication } = require('../../scripts/redis-faults');
const { query, withConnection } = require('../support/database');
const { waitFor } = require('../support/wait-for');
const { wallMs } = require('./recorder');
const { AMOUNT } = require('./sales');
const { PATIENCE } = require('./stage');

/** Over a second, or no answer could break the promise. */
const LASTING_MS = 1400;
/** Time for the relay to make a pass or two. */
const RELAYED_MS = 450;
const COMMIT = /COMMIT\0/;
const CANCEL = `UPDATE payments SET status = 'CANCELED'
                WHERE transaction_no = $1 AND status = 'PENDING'`;

const meanwhile = () => sleep(LASTING_MS);
const everyNode = ({ stage }) => stage.nodes;
const theVictim = ({ victim }) => [victim];
const theProxiedNode = ({ stage }) => [stage.proxiedNode];

let lastOrder = 0;

/** A pending payment that only the fault changes. The fleet polls it after `watch()`. */
async function ownPayment(stage) {
  const terminal = stage.spares[++lastOrder % stage.spares.length];
  const request = { operation: 'create', orderNo: `fault-${lastOrder}`, amount: AMOUNT };
  const answer = await stage.fleet.persist(terminal, request, AbortSignal.timeout(60_000));
  if (!succeeded(answer)) throw new Error(`A payment could not be created: ${answer.code}`);
  const { transactionNo } = answer.fields;
  const report = (type, node) =>
    stage.channels[0].report({ type, transactionNo, approvalNo: 'own', amount: AMOUNT }, node);
  return {
    terminal,
    transactionNo,
    watch: () => (terminal.transactionNo = transactionNo),
    approve: (node) => report('approved', node),
  };
}

/** Runs `work` once a proxy's trap has sprung, and then undoes the trap, even if it springs late. */
async function whenSprung(trap, work) {
  if (await Promise.race([trap, sleep(3000, false, { ref: false })])) await work();
  void trap.then((undo) => undo());
}

async function restart({ stage, victim }, signal, options) {
  const status = await victim.stop(signal);
  stage.recorder.note('exit', { node: victim.name, signal, status, atMs: wallMs() });
  await victim.start(options);
}

async function failOver({ stage }) {
  const { master: old, replica: promoted, sentinel } = stage;
  const ask = (command) => sentinel.redis.sentinel(command, 'tillgate');
  await stage.replicaCaughtUp();
  await stallReplication(promoted.redis);
  await sleep(LASTING_MS / 2);
  await waitFor(() => ask('FAILOVER'), PATIENCE);
  // Until Sentinel has told them, nodes go on writing to the old master.
  await waitFor(async () => {
    const [, port] = await ask('GET-MASTER-ADDR-BY-NAME');
    return Number(port) === promoted.server.port;
  }, PATIENCE);
  await old.server.kill();
  await promoted.redis.config('SET', 'masterauth', '');
  stage.redisProxy.target = { port: promoted.server.port };
  Object.assign(stage, { master: promoted, replica: old });
  await old.server.start();
  await old.redis.replicaof('127.0.0.1', promoted.server.port);
}

/** A node reads "pending" from the ledger, and hears the reply only after the approval is cached. */
async function slowRefill({ stage }, { evict }) {
  const { terminal, transactionNo, watch, approve } = await ownPayment(stage);
  const dropKey = () => stage.master.redis.del(`polling:${terminal.posId}:${transactionNo}`);
  await sleep(RELAYED_MS);
  await dropKey();
  const trap = stage.ledgerProxy.delayReplyTo(new RegExp(transactionNo));
  const request = { operation: 'lookUp', transactionNo };
  const poll = stage.fleet.send(terminal, request, stage.proxiedNode.http);
  await whenSprung(trap, async () => {
    await approve(stage.nodes[0]);
    await sleep(RELAYED_MS);
    if (evict) await dropKey();
  });
  await poll;
  await sleep(50);
  watch();
}

async function restoreBackup({ stage }) {
  const { postgres, witness } = stage;
  const [data, backup] = ['data', 'backup'].map((name) => path.join(postgres.folder, name));
  const [mark, fromMs] = [witness.mark(), wallMs()];
  await postgres.kill();
  await promisify(execFile)('cp', ['-Rp', data, backup]);
  await postgres.start();
  const statesBefore = witness.stateCount;
  await sleep(LASTING_MS);
  await waitFor(() => witness.stateCount > statesBefore, PATIENCE);

  // The nodes are shut out first, so that the witness sees every commit that is to be lost.
  await query(postgres.url, 'ALTER DATABASE chaos ALLOW_CONNECTIONS false');
  const sessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                    WHERE datname = 'chaos' AND application_name LIKE 'tillgate%'`;
  await waitFor(async () => (await query(postgres.url, sessions)).length === 0, PATIENCE);
  await witness.stop();
  await postgres.kill();
  await fs.rm(data, { recursive: true });
  await fs.rename(backup, data);
  await postgres.start();
  await witness.noteRestore(mark);
  witness.start();
  stage.recorder.note('restore', { fromMs, toMs: wallMs() });
}

const ofRedis = Object.entries(REDIS_FAULTS).map(([name, inject]) => ({
  name: `Redis ${name}`,
  uses: ['redis'],
  async inject({ stage }) {
    // Redis cannot save while it is filling a replica.
    if (name.includes('dump')) await stage.replicaCaughtUp();
    await inject(stage.master, meanwhile);
  },
}));

const ofLedger = (name, inject) => ({
  name: `PostgreSQL ${name}`,
  uses: ['node', 'sql'],
  excuses: everyNode,
  inject,
});

const ofNode = (name, inject) => ({ name, uses: ['node'], excuses: theVictim, inject });

const FAULTS = [
  ...ofRedis,
  { name: 'Redis failed over to a lagging replica', uses: ['redis'], inject: failOver },
  {
    name: 'Redis unreachable from one node',
    uses: ['redis'],
    async inject({ stage: { redisProxy }, random }) {
      redisProxy[random.pick(['cut', 'hang'])]();
      await meanwhile();
      redisProxy.heal();
    },
  },
  {
    name: 'Redis down as a node starts',
    uses: ['redis', 'node'],
    excuses: theVictim,
    inject: (scene) => REDIS_FAULTS.killed(scene.stage.master, () => restart(scene, 'SIGTERM')),
  },

  ...[false, true].map((evict) => ({
    name: `a slow refill against an approval${evict ? ', with an eviction' : ''}`,
    uses: ['redis', 'node'],
    excuses: theProxiedNode,
    inject: (scene) => slowRefill(scene, { evict }),
  })),
  {
    name: 'commits out of order',
    uses: ['sql'],
    async inject({ stage }) {
      const [early, late] = [await ownPayment(stage), await ownPayment(stage)];
      early.watch();
      late.watch();
      await withConnection(stage.databaseUrl, async (client) => {
        await client.query('BEGIN');
        await client.query(CANCEL, [early.transactionNo]);
        await late.approve();
        await sleep(RELAYED_MS);
        await client.query('COMMIT');
      });
    },
  },
  {
    name: 'a transaction left open',
    uses: ['sql'],
    /** It stays open until PostgreSQL next restarts. */
    async inject({ stage }) {
      const client = new Client(stage.postgres.url).on('error', () => {});
      await client.connect();
      stage.onClose(() => client.end());
      await client.query('BEGIN; SELECT pg_current_xact_id()');
    },
  },
  {
    name: 'an UPDATE typed into psql',
    uses: ['sql'],
    async inject({ stage }) {
      const { transactionNo, watch } = await ownPayment(stage);
      watch();
      await sleep(RELAYED_MS);
      await stage.sql(CANCEL, [transactionNo]);
    },
  },

  {
    name: 'a node killed between commit and cache write',
    uses: ['node'],
    excuses: theProxiedNode,
    async inject({ stage }) {
      const { watch, approve } = await ownPayment(stage);
      const victim = stage.proxiedNode;
      watch();
      const trap = stage.ledgerProxy.swallowReplyTo(COMMIT);
      await Promise.all([approve(victim), trap.then(() => restart({ stage, victim }, 'SIGKILL'))]);
    },
  },
  ofNode('a node killed while sending orders', async (scene) => {
    const [channel] = scene.stage.channels;
    channel.silent = true;
    await sleep(LASTING_MS / 2);
    await Promise.all([restart(scene, 'SIGKILL'), sleep(100).then(() => channel.speakAgain())]);
  }),
  ofNode('a node restarted with SIGTERM', (scene) => restart(scene, 'SIGTERM')),
  ofNode('a node restarted with its clock wrong by minutes', (scene) =>
    restart(scene, 'SIGTERM', { clockErrorMs: scene.random.pick([-420_000, 420_000]) }),
  ),

  ofLedger('restarted', async ({ stage: { postgres } }) => {
    await postgres.kill();
    await meanwhile();
    await postgres.start();
  }),
  ofLedger('hung', async ({ stage: { postgres } }) => {
    postgres.pause();
    // Past the nodes' time-outs.
    await sleep(2 * LASTING_MS);
    postgres.resume();
  }),
  ofLedger('restored from an older backup', restoreBackup),
  {
    name: 'a lost COMMIT reply',
    uses: ['node'],
    excuses: theProxiedNode,
    async inject({ stage }) {
      const { watch, approve } = await ownPayment(stage);
      watch();
      const trap = stage.ledgerProxy.swallowReplyTo(COMMIT);
      await Promise.all([approve(stage.proxiedNode), whenSprung(trap, meanwhile)]);
    },
  },
];

/** Rounds of faults to inject together, without end. Each fault comes once before any comes again. */
function* schedule(faults, random) {
  for (;;) {
    const rounds = [];
    const clash = (one, other) => one.uses.some((thing) => other.uses.includes(thing));
    for (const fault of random.shuffled(faults)) {
      const round = rounds.find((others) => !others.some((other) => clash(fault, other)));
      if (round) round.push(fault);
      else rounds.push([fault]);
    }
    yield* rounds;
  }
}

module.exports = { FAULTS, schedule };
