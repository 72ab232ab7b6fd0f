#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { reasonOf } from '../runtime/failure';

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

/** Exits once the output is written, so that no lingering socket can hold the process. */
const exit = (status?: number) => process.stdout.write('', () => process.exit(status));

program.parseAsync().then(
  () => exit(),
  (error: unknown) => {
    process.stderr.write(`tillgate: ${reasonOf(error)}\n`, () => exit(COULD_NOT_RUN));
  },
);
