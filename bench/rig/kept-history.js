// Ten million payments take minutes to write, so each size is kept in a folder between runs.
// Delete the folder after editing a migration.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Client } = require('pg');
const { migrate } = require('../../dist/ledger/schema');
const { locate, unprivilegedUser } = require('../../scripts/programs');
const { startPostgres } = require('../../scripts/servers');
const { SESSION, historySteps } = require('./history');

const HISTORY_FOLDER = path.join(os.tmpdir(), 'tillgate-history');
const BULK_LOAD = ['fsync=off', 'wal_level=minimal', 'max_wal_senders=0', 'max_wal_size=4GB'];

/** Resolves to the data folder under `parent` that holds `size` payments, written if need be. */
async function keptHistory(parent, size) {
  const folder = path.resolve(parent, String(size));
  if (fs.existsSync(folder)) return folder;

  console.error(`Writing ${size.toLocaleString('en-US')} payments to ${folder}`);
  const unfinished = `${folder}.unfinished`;
  fs.rmSync(unfinished, { recursive: true, force: true });
  const postgres = await startPostgres({ keptIn: unfinished });
  await migrate(postgres.url);
  const client = new Client(postgres.url);
  await client.connect();
  const steps = await historySteps(client, size);
  await client.end();
  await postgres.stop();

  // In single-user mode the work is one child process, which pauses and ends together with this
  // one. With -j, a semicolon and an empty line end a command.
  const settings = [...BULK_LOAD, 'exit_on_error=on'].flatMap((setting) => ['-c', setting]);
  execFileSync(locate('postgres'), ['--single', '-j', '-D', unfinished, ...settings, 'postgres'], {
    ...unprivilegedUser(),
    cwd: unfinished,
    input: [SESSION, ...steps].map((step) => `${step};\n\n`).join(''),
    stdio: 'pipe',
  });
  fs.renameSync(unfinished, folder);
  return folder;
}

/** A server on that data. Its `stop()` leaves nothing to recover at the next start. */
async function startHistory(parent, size, core) {
  const keptIn = await keptHistory(parent, size);
  const settings = { shared_buffers: '1GB' };
  const postgres = await startPostgres({ keptIn, cpus: `${core}`, settings });
  async function stop() {
    const client = new Client(postgres.url);
    await client.connect();
    await client.query('CHECKPOINT');
    await client.end();
    await postgres.stop();
  }
  return { url: postgres.url, stop };
}

module.exports = { HISTORY_FOLDER, startHistory };
