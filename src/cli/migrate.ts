import { loadDatabaseUrl } from '../config';
import { migrate as applyMigrations } from '../ledger/schema';

export async function migrate(): Promise<void> {
  const applied = await applyMigrations(loadDatabaseUrl(process.env));
  for (const name of applied) console.log(`Applied ${name}`);
  console.log('The database is up to date.');
}
