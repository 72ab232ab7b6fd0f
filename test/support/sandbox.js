const fs = require('node:fs');
const path = require('node:path');
const { temporaryFolder } = require('./cleanup');
const { createDatabase } = require('./database');
const { startTillgate } = require('./processes');

/** A sandbox on the shared PostgreSQL, which starts sooner than the embedded one, with its keys. */
async function startSandbox(env = {}) {
  const dataDir = temporaryFolder();
  const databaseUrl = await createDatabase();
  const node = await startTillgate('sandbox', {
    DATABASE_URL: databaseUrl,
    TILLGATE_DATA_DIR: dataDir,
    ...env,
  });
  const keys = JSON.parse(fs.readFileSync(path.join(dataDir, 'keys.json'), 'utf8'));
  return Object.assign(node, keys, { dataDir, databaseUrl });
}

module.exports = { startSandbox };
