// One PostgreSQL server for the whole run, with a migrated database that each cluster clones.
const { locate } = require('../../scripts/programs');
const { startPostgres } = require('../../scripts/servers');
const { onCleanUp } = require('./cleanup');
const { TEMPLATE, createDatabase } = require('./database');
const { migrate } = require('./processes');

module.exports = async () => {
  // Installed here if need be, so that test files do not race to do it.
  locate('redis-server');
  locate('pgbouncer');
  locate('curl');
  locate('chromium');
  // Autovacuum would visit each of a hundred databases every minute, long after its test.
  const postgres = await startPostgres({ settings: { fsync: 'off', autovacuum: 'off' } });
  onCleanUp(() => postgres.stop());
  process.env.TEST_POSTGRES_URL = postgres.url;
  await migrate(await createDatabase({ name: TEMPLATE, migrated: false }));
};
