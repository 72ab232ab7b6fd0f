const { randomBytes } = require('node:crypto');
const { Client } = require('pg');

const TEMPLATE = 'migrated';

/** Runs `work` on a connection of its own, as an operator's psql would. */
async function withConnection(url, work) {
  const client = new Client({ connectionString: url });
  await client.connect();
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

const query = (url, text, values) =>
  withConnection(url, async (client) => (await client.query(text, values)).rows);

/** A new database on the run's shared server, or on `serverUrl`. Returns its URL. */
async function createDatabase({
  name = `test_${randomBytes(6).toString('hex')}`,
  migrated = true,
  serverUrl = process.env.TEST_POSTGRES_URL,
} = {}) {
  await query(serverUrl, `CREATE DATABASE ${name} TEMPLATE ${migrated ? TEMPLATE : 'template0'}`);
  return new URL(`/${name}`, serverUrl).href;
}

module.exports = { TEMPLATE, createDatabase, query, withConnection };
