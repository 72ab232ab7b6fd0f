import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Knex } from 'knex';
import type { Mode } from '../model/directory';
import { StartFailure } from '../runtime/failure';
import { causeOf, connect } from './pool';

const MIGRATIONS_DIR = path.join(__dirname, '..', '..', 'migrations');
const CONNECT_TIMEOUT_MS = 5000;
const OLDEST_SERVER = 140000;
/** Knex's own lock is a table, and nodes would race to create it. */
const MIGRATION_LOCK = 0x74696c6c;

const migrationNames = async () =>
  (await readdir(MIGRATIONS_DIR)).filter((name) => name.endsWith('.sql')).sort();

const migrationSource: Knex.MigrationSource<string> = {
  getMigrations: migrationNames,
  getMigrationName: (name) => name,
  getMigration: async (name) => {
    const sql = await readFile(path.join(MIGRATIONS_DIR, name), 'utf8');
    return {
      up: (knex: Knex) => knex.raw(sql),
      down: () => Promise.reject(new Error('Migrations only go forward.')),
    };
  },
};

/** Applies what is missing, all or nothing, and returns the names. */
export const migrate = (url: string) => withDatabase(url, applyMigrations);

/** Makes sure that the database is migrated and marked for this mode. A sandbox migrates itself. */
export function prepareDatabase(url: string, mode: Mode): Promise<void> {
  return withDatabase(url, async (knex) => {
    // Before migrating too: a sandbox must not touch a live database.
    if (await knex.schema.hasTable('ledger')) await claim(knex, mode);
    if (mode === 'sandbox') {
      await applyMigrations(knex);
      await claim(knex, mode);
    } else {
      await requireMigrations(knex);
    }
  });
}

/** For tools, which work on a database of either mode. */
export const requireMigrated = (url: string) => withDatabase(url, requireMigrations);

async function requireMigrations(knex: Knex): Promise<void> {
  if (await isMigrated(knex)) return;
  throw new StartFailure('The database is not up to date. Run "tillgate migrate" first.');
}

function applyMigrations(knex: Knex): Promise<string[]> {
  const work = async (transaction: Knex.Transaction) => {
    await transaction.raw('SELECT pg_advisory_xact_lock(?)', [MIGRATION_LOCK]);
    const [, applied] = (await transaction.migrate.latest({ migrationSource })) as [0, string[]];
    return applied;
  };
  return knex.transaction(work, { isolationLevel: 'read committed' });
}

/** Migrations that this build does not know are fine: newer nodes come first in an upgrade. */
async function isMigrated(knex: Knex): Promise<boolean> {
  if (!(await knex.schema.hasTable('knex_migrations'))) return false;
  const applied = await knex('knex_migrations').pluck<string[]>('name');
  return (await migrationNames()).every((name) => applied.includes(name));
}

async function claim(knex: Knex, mode: Mode): Promise<void> {
  await knex('ledger').update({ mode }).whereNull('mode');
  const [marked] = await knex('ledger').pluck<Mode[]>('mode');
  if (marked === mode) return;
  const command = mode === 'live' ? 'serve' : 'sandbox';
  throw new StartFailure(
    `This is a ${marked} database, which "tillgate ${command}" will not use. ` +
      'Point DATABASE_URL at another.',
  );
}

async function withDatabase<T>(url: string, work: (knex: Knex) => Promise<T>): Promise<T> {
  const knex = connect(url, 1, { application_name: 'tillgate-setup' }, CONNECT_TIMEOUT_MS);
  try {
    const { rows } = await knex.raw<{ rows: [{ version: number }] }>(
      "SELECT current_setting('server_version_num')::int AS version",
    );
    if (rows[0].version < OLDEST_SERVER) throw new Error('it must be PostgreSQL 14 or later');
    return await work(knex);
  } catch (error) {
    if (error instanceof StartFailure) throw error;
    throw new StartFailure(`Cannot use the database that DATABASE_URL names: ${causeOf(error)}`);
  } finally {
    await knex.destroy();
  }
}
