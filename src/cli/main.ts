#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { reasonOf } from '../runtime/failure';
import type { ImportOptions } from './import';

const COULD_NOT_RUN = 2;

const manifest = readFileSync(path.join(__dirname, '..', '..', 'package.json'), 'utf8');
const { version, description } = JSON.parse(manifest) as { version: string; description: string };

const program = new Command('tillgate')
  .description(description)
  .version(version)
  .showHelpAfterError('Run "tillgate --help" for usage.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : COULD_NOT_RUN))
  .addHelpText('after', '\nSettings come from environment variables: see docs/running.md.');

// Each command loads its own code, which keeps --help quick.
program
  .command('sandbox')
  .description('run a gateway for trying and testing, with nothing else to install')
  .action(async () => (await import('./sandbox.js')).sandbox());

program
  .command('migrate')
  .description('bring the database at DATABASE_URL up to date')
  .action(async () => (await import('./migrate.js')).migrate());

program
  .command('serve')
  .description('run a production node; needs DATABASE_URL and TILLGATE_ADMIN_KEY')
  .action(async () => (await import('./serve.js')).serve());

program
  .command('import')
  .description("create merchants and terminals from a spreadsheet's CSV, all or nothing")
  .argument('<file>', 'one row for each terminal; see docs/import.md')
  .option('--dry-run', 'check the file and say what it would create')
  .option('--keys <file>', 'where new keys go (default: beside the file, as NAME.keys.csv)')
  .option('--encoding <name>', 'such as utf-8, utf-16le or cp949 (default: told from the bytes)')
  .option('--ignore-columns <names>', 'columns to leave out, separated by commas')
  .action(async (file: string, options: ImportOptions) =>
    (await import('./import.js')).importFile(file, options),
  );

/** Exits once the output is written, so that no lingering socket can hold the process. */
const exit = (status?: number) =>
  process.stdout.write('', () => process.exit(status ?? process.exitCode));

program.parseAsync().then(
  () => exit(),
  (error: unknown) => {
    process.stderr.write(`tillgate: ${reasonOf(error)}\n`, () => exit(COULD_NOT_RUN));
  },
);
