const fs = require('node:fs');
const path = require('node:path');
const { createDatabase, startTillgate, temporaryFolder } = require('../support');

/** A sandbox on the shared PostgreSQL, which starts sooner than the embedded one. */
async function startSandbox(env = {}) {
  const folder = temporaryFolder();
  const databaseUrl = await createDatabase();
  const node = await startTillgate('sandbox', {
    DATABASE_URL: databaseUrl,
    TILLGATE_DATA_DIR: folder,
    ...env,
  });
  const keys = JSON.parse(fs.readFileSync(path.join(folder, 'keys.json'), 'utf8'));
  return Object.assign(node, keys, { databaseUrl });
}

module.exports = { startSandbox };
