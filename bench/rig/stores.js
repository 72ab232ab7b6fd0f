const Redis = require('ioredis');
const { Client } = require('pg');
const { startPostgres, startRedis } = require('../../scripts/servers');

/** Private servers on one core. PostgreSQL keeps its default durability. */
async function startStores(core) {
  const [postgres, redis] = await Promise.all([
    startPostgres({ cpus: `${core}` }),
    startRedis({ cpus: `${core}` }),
  ]);

  const database = new Client(postgres.url);
  await database.connect();
  const { rows } = await database.query('SHOW server_version');
  const cache = new Redis(redis.url);
  const redisVersion = /redis_version:(\S+)/.exec(await cache.info('server'))[1];
  await Promise.all([database.end(), cache.quit()]);

  return {
    postgres,
    redis,
    versions: `PostgreSQL ${rows[0].server_version.split(' ')[0]}, Redis ${redisVersion}`,
    stop: () => Promise.all([postgres.stop(), redis.stop()]),
  };
}

module.exports = { startStores };
