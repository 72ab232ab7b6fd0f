import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { countOf } from '../capture/count-of';
import { loadDatabaseUrl } from '../config';
import { importSheet } from '../onboarding/import';
import { MAX_FILE_BYTES, type SheetOptions } from '../onboarding/sheet';
import { StartFailure } from '../runtime/failure';
import { onLedger } from './ledger-job';
import { progressBar } from './progress';

export interface ImportOptions extends SheetOptions {
  dryRun?: boolean;
  keys?: string;
}

const HAS_PROBLEMS = 1;
/** Long enough to wait for another import to end. */
const JOB = { name: 'import', statementTimeoutMs: 600_000 };

export async function importFile(file: string, options: ImportOptions): Promise<void> {
  const url = loadDatabaseUrl(process.env);
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES }));
  if (bytes.length > MAX_FILE_BYTES) {
    throw new StartFailure(`The file is over ${MAX_FILE_BYTES / 2 ** 20} MiB. Import it in parts.`);
  }
  const keysFile = options.keys ?? `${file.replace(/\.(csv|tsv|txt)$/i, '')}.keys.csv`;
  const advice = `Keep ${keysFile}, and run the import again.`;
  const bar = progressBar('Importing', 1);
  const { problems, merchants, terminals, unchanged } = await onLedger(
    { ...JOB, url, advice },
    (pool) => importSheet(pool, bytes, { ...options, keysFile, onProgress: bar.advance }),
  ).finally(bar.stop);

  if (problems.length > 0) {
    const lines = problems.map(({ row, column, says }) => `Row ${row}: ${column} ${says}.\n`);
    const summary = `${countOf(problems.length, 'problem')}. Nothing was imported.\n`;
    await new Promise((written) => process.stderr.write(lines.join('') + summary, written));
    process.exitCode = HAS_PROBLEMS;
    return;
  }
  const added = `${countOf(merchants, 'merchant')} and ${countOf(terminals, 'terminal')}`;
  const existing = unchanged > 0 ? `; ${unchanged.toLocaleString('en')} existed already` : '';
  console.log(`${options.dryRun ? 'Would create' : 'Created'} ${added}${existing}.`);
  if (!options.dryRun && merchants + terminals > 0) console.log(`Their keys are in ${keysFile}.`);
}
