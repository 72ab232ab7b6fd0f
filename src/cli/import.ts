import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { SingleBar } from 'cli-progress';
import { loadDatabaseUrl } from '../config';
import { LedgerUnavailable, Pool } from '../ledger/pool';
import { requireMigrated } from '../ledger/schema';
import { importSheet } from '../onboarding/import';
import { MAX_FILE_BYTES, type SheetOptions } from '../onboarding/sheet';
import { StartFailure } from '../runtime/failure';
import { Log } from '../runtime/log';

export interface ImportOptions extends SheetOptions {
  dryRun?: boolean;
  keys?: string;
}

const HAS_PROBLEMS = 1;
/** Long enough to wait for another import to end. */
const LIMITS = { size: 1, maxQueued: 1, acquireTimeoutMs: 5000, statementTimeoutMs: 600_000 };

const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export async function importFile(file: string, options: ImportOptions): Promise<void> {
  const url = loadDatabaseUrl(process.env);
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES }));
  if (bytes.length > MAX_FILE_BYTES) {
    throw new StartFailure(`The file is over ${MAX_FILE_BYTES / 2 ** 20} MiB. Import it in parts.`);
  }
  await requireMigrated(url);
  const keysFile = options.keys ?? `${file.replace(/\.(csv|tsv|txt)$/i, '')}.keys.csv`;
  const { problems, merchants, terminals, unchanged } = await run(url, bytes, keysFile, options);

  if (problems.length > 0) {
    const lines = problems.map(({ row, column, says }) => `Row ${row}: ${column} ${says}.\n`);
    const summary = `${counted(problems.length, 'problem')}. Nothing was imported.\n`;
    await new Promise((written) => process.stderr.write(lines.join('') + summary, written));
    process.exitCode = HAS_PROBLEMS;
    return;
  }
  const added = `${counted(merchants, 'merchant')} and ${counted(terminals, 'terminal')}`;
  const existing = unchanged > 0 ? `; ${unchanged.toLocaleString('en')} existed already` : '';
  console.log(`${options.dryRun ? 'Would create' : 'Created'} ${added}${existing}.`);
  if (!options.dryRun && merchants + terminals > 0) console.log(`Their keys are in ${keysFile}.`);
}

async function run(url: string, bytes: Buffer, keysFile: string, options: ImportOptions) {
  const pool = new Pool(url, 'import', LIMITS, new Log('error'));
  const bar = new SingleBar({ format: 'Importing [{bar}] {percentage}%', clearOnComplete: true });
  bar.start(1, 0);
  try {
    const onProgress = (share: number) => bar.update(share);
    return await importSheet(pool, bytes, { ...options, keysFile, onProgress });
  } catch (error) {
    if (!(error instanceof LedgerUnavailable)) throw error;
    throw new StartFailure(
      `The database did not answer (${error.reason}). Keep ${keysFile}, and run the import again.`,
    );
  } finally {
    bar.stop();
    await pool.close();
  }
}
