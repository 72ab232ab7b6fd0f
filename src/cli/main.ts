#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { reasonOf } from '../runtime/failure';
import { address, url } from './address';
import { addCaptureCommands } from './capture-commands';
import type { CountersOptions } from './counters';
import type { ImportOptions } from './import';
import type { SendOptions } from './send';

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
  .argument('<file>', 'one row for each terminal; see docs/administration.md')
  .option('--dry-run', 'check the file and say what it would create')
  .option('--keys <file>', 'where new keys go (default: beside the file, as NAME.keys.csv)')
  .option('--encoding <name>', 'such as utf-8, utf-16le or cp949 (default: told from the bytes)')
  .option('--ignore-columns <names>', 'columns to leave out, separated by commas')
  .action(async (file: string, options: ImportOptions) =>
    (await import('./import.js')).importFile(file, options),
  );

program
  .command('send')
  .description('be a TCP terminal: send one request, and show both frames field by field')
  .argument('<type>', 'a request type such as PL, or an operation such as lookUp')
  .argument('[fields...]', 'name=value, such as posId=POS-0001 orderNo=A-1 amount=12000')
  .option('--profile <file>', 'a profile file, or the name of an example', 'standard')
  .option('--to <host:port>', 'the listener (default: 127.0.0.1:7700)', address)
  .option('--key <key>', "sign on first with this terminal's key (default: $TILLGATE_KEY)")
  .option('--tls', 'connect with TLS')
  .option('--ca <file>', 'connect with TLS, and trust this authority')
  .option('--poll', 'then look the payment up until it has a result')
  .option('--interval <seconds>', 'between polls', '1')
  .option('--timeout <seconds>', 'for each reply', '10')
  .option('--json', 'print a line of JSON for each frame')
  .action(async (type: string, fields: string[], options: SendOptions) =>
    (await import('./send.js')).send(type, fields, options),
  );

const profile = program.command('profile').description("describe a terminal's TCP layout");
profile
  .command('check')
  .description("report a profile's mistakes, or print each frame's layout with offsets")
  .argument('<file>', 'a profile file, or the name of an example')
  .action(async (file: string) => (await import('./profile.js')).check(file));
profile
  .command('example')
  .description('print an example to start from, or list them')
  .argument('[name]')
  .action(async (name?: string) => (await import('./profile.js')).example(name));
profile
  .command('schema')
  .description('print the JSON Schema of a profile, for editors')
  .action(async () => (await import('./profile.js')).schema());

program
  .command('counters')
  .description('compare the sales counters with a recount from the events; safe while nodes run')
  .option('--rebuild', 'correct those that differ')
  .option('--merchant <id>', 'only this merchant')
  .option('--from <day>', 'only this day and later ones, such as 2027-01-02')
  .action(async (options: CountersOptions) => (await import('./counters.js')).counters(options));

program
  .command('capacity')
  .description('size Redis, nodes and the database for a peak of payments')
  .requiredOption('--rate <number>', 'payments a second at the peak')
  .option('--polls <number>', 'polls a payment, in the usual case', '5')
  .option('--per-day <count>', 'payments a day (default: six hours of the peak)')
  .option('--ttl <seconds>', 'your TILLGATE_PAYMENT_TTL_SECONDS', '120')
  .option('--protocol <name>', 'how tills poll: http or tcp', 'http')
  .option('--json', 'print the figures as JSON')
  .action(async (options: unknown) => (await import('./capacity.js')).capacity(options));

addCaptureCommands(program);

program
  .command('load')
  .description('put a gateway under simulated terminals, and print percentiles and a chart')
  .option('--scenario <name>', 'sales, hit, miss or outage; see docs/load-testing.md', 'sales')
  .option('--rate <polls>', 'polls a second', '100')
  .option('--seconds <n>', 'how long to poll', '20')
  .option('--url <url>', 'the POS port', url, 'http://127.0.0.1:8080')
  .option('--admin <url>', 'the admin port; key: TILLGATE_ADMIN_KEY', url, 'http://127.0.0.1:8081')
  .option('--tcp <host:port>', 'have the terminals speak TCP to this listener', address)
  .option('--profile <name-or-file>', "the listener's profile (default: standard)")
  .option('--tls', 'the listener speaks TLS')
  .option('--terminals <n>', 'how many (default: by the rate)')
  .option('--connections <n>', 'the most HTTP connections', '256')
  .option('--max-p95 <ms>', "fail if the polls' 95th percentile is higher", '100')
  .option('--allow-live', 'go on even if the gateway is not a sandbox')
  .option('--json', 'print the figures as JSON')
  .action(async (options: unknown) => (await import('./load.js')).load(options));

/** Exits once the output is written, so that no lingering socket can hold the process. */
const exit = (status?: number) =>
  process.stdout.write('', () => process.exit(status ?? process.exitCode));

program.parseAsync().then(
  () => exit(),
  (error: unknown) => {
    process.stderr.write(`tillgate: ${reasonOf(error)}\n`, () => exit(COULD_NOT_RUN));
  },
);
