// Cache-aside with its writes, done with care: the cache is written after the commit and in one
// command, a miss refills it, and a Redis that fails or is slow fails no request.
const Redis = require('ioredis');
const { Pool } = require('pg');

const TTL_SECONDS = 125;

const ignore = () => null;

function createCacheAside({ redisUrl, databaseUrl }) {
  const redis = new Redis(redisUrl, {
    enableOfflineQueue: false,
    commandTimeout: 100,
    retryStrategy: () => 50,
  }).on('error', ignore);
  const pool = new Pool({ connectionString: databaseUrl }).on('error', ignore);

  async function throughLedger(id, sql) {
    const [{ status }] = (await pool.query(sql, [id])).rows;
    await redis.set(`aside:${id}`, status, 'EX', TTL_SECONDS).catch(ignore);
    return status;
  }

  return {
    create: (id) => throughLedger(id, "INSERT INTO aside VALUES ($1, 'PENDING') RETURNING status"),
    approve: (id) =>
      throughLedger(id, "UPDATE aside SET status = 'APPROVED' WHERE id = $1 RETURNING status"),
    poll: async (id) =>
      (await redis.get(`aside:${id}`).catch(ignore)) ??
      throughLedger(id, 'SELECT status FROM aside WHERE id = $1'),
    async stop() {
      redis.disconnect();
      await pool.end();
    },
  };
}

const CREATE_TABLE = 'CREATE TABLE aside (id text PRIMARY KEY, status text NOT NULL)';

module.exports = { CREATE_TABLE, createCacheAside };
