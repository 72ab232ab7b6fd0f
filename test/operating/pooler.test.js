const { startPgBouncer } = require('../../scripts/servers');
const { createDatabase, onCleanUp, runTillgate } = require('../support');

test.each([
  ['refuses', { ignored: '' }, /refused the connection \(.*statement_timeout\)/],
  [
    'drops',
    { connectQuery: 'SET statement_timeout = 10000' },
    /without idle_in\w+, lock_timeout\./,
  ],
])('a node does not start behind a pooler that %s its time-outs', async (_, options, cause) => {
  const pooler = await startPgBouncer(await createDatabase(), { poolSize: 2, ...options });
  onCleanUp(() => pooler.stop());
  const env = { DATABASE_URL: pooler.url, TILLGATE_ADMIN_KEY: 'k'.repeat(32) };
  const { status, stderr } = await runTillgate(['serve'], env);
  expect(stderr).toMatch(cause);
  expect(status).toBe(2);
});
