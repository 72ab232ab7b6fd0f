// What can go wrong with one Redis. Each fault takes a server from servers.js, a client of it, and
// `meanwhile`, the work that the fault is to disturb. It leaves the server in working order.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const REPEAT_MS = 50;
const JUNK = 'x'.repeat(20_000);

async function repeatDuring(work, action) {
  let working = true;
  async function repeat() {
    for (; working; await sleep(REPEAT_MS)) await action();
  }
  await Promise.all([repeat(), work().finally(() => (working = false))]);
}

function unlessFull(error) {
  if (!error.message.startsWith('OOM')) throw error;
}

const REDIS_FAULTS = {
  async killed({ server }, meanwhile) {
    await server.kill();
    await meanwhile();
    await server.start();
  },

  async hung({ server }, meanwhile) {
    server.pause();
    await meanwhile().finally(() => server.resume());
  },

  async 'read-only'({ server, redis }, meanwhile) {
    // As its own replica it keeps its data, and never finds a master.
    await redis.replicaof('127.0.0.1', server.port);
    await meanwhile();
    await redis.replicaof('NO', 'ONE');
  },

  async full({ redis }, meanwhile) {
    await redis.config('SET', 'maxmemory', 1);
    await meanwhile();
    await redis.config('SET', 'maxmemory', 0);
  },

  async evicting({ redis }, meanwhile) {
    const usedBytes = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]);
    const limit = usedBytes + 20 * JUNK.length;
    await redis.config('SET', 'maxmemory-policy', 'allkeys-random', 'maxmemory', limit);
    let count = 0;
    await repeatDuring(meanwhile, async () => {
      // Under load, clients' buffers alone can fill the limit for a moment.
      for (let n = 0; n < 5; n++)
        await redis.set(`junk:${++count}`, JUNK, 'EX', 5).catch(unlessFull);
    });
    await redis.config('SET', 'maxmemory', 0, 'maxmemory-policy', 'noeviction');
  },

  async flushed({ redis }, meanwhile) {
    await repeatDuring(meanwhile, () => redis.flushall());
  },

  async 'restarted from an old dump'({ server, redis }, meanwhile) {
    await redis.save();
    await meanwhile();
    await server.restart();
    fs.rmSync(path.join(server.folder, 'dump.rdb'));
  },

  async 'rewound with no connection dropping'({ redis }, meanwhile) {
    // A script, so that the copy is of one moment.
    await redis.eval(
      `for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', 1) end`,
      0,
    );
    await meanwhile();
    await redis.multi().swapdb(0, 1).select(1).flushdb().select(0).exec();
  },
};

/** The replica keeps what it has and gets no more, since its master refuses the password. */
async function stallReplication(replicaClient) {
  await replicaClient.config('SET', 'masterauth', 'wrong');
  await replicaClient.client('KILL', 'TYPE', 'master');
}

module.exports = { REDIS_FAULTS, stallReplication };
