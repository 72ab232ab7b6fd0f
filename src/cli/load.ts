import { existsSync } from 'node:fs';
import { z } from 'zod';
import { Codec } from '../frames/codec';
import { loadProfile } from '../frames/load-profile';
import { messageFor, type Operation } from '../frames/profile';
import { AdminClient } from '../load/admin-client';
import { HttpLink } from '../load/http-link';
import { runLoadTest, SCENARIOS } from '../load/load-test';
import { describe, shortfallsOf } from '../load/report';
import { TcpLink } from '../load/tcp-link';
import { digits } from '../model/fields';
import { StartFailure } from '../runtime/failure';
import { DataDir } from '../sandbox/data-dir';
import { readOptions } from './options';

/** Real tills poll once a second. Past this many, each polls faster instead. */
const USUAL_MAX_TERMINALS = 1000;
/** Half of the default rate limit. */
const MAX_POLLS_PER_TERMINAL = 25;

const url = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .transform((text) => new URL(text));

const optionsSchema = z.object({
  scenario: z.enum(SCENARIOS, `must be one of ${SCENARIOS.join(', ')}`),
  rate: digits(1, 1_000_000),
  seconds: digits(1, 86_400),
  terminals: digits(1, 100_000).optional(),
  connections: digits(1, 50_000),
  maxP95: digits(1, 60_000),
  url,
  admin: url,
  tcp: z
    .string()
    .refine(
      (text) => /^[^/]+:\d+$/.test(text) && URL.canParse(`tcp://${text}`),
      'must be host:port',
    )
    .transform((text) => new URL(`tcp://${text}`))
    .optional(),
  profile: z.string().optional(),
  tls: z.boolean().default(false),
  allowLive: z.boolean().default(false),
  json: z.boolean().default(false),
});

type Options = z.infer<typeof optionsSchema>;

export async function load(given: unknown): Promise<void> {
  const options = readOptions(optionsSchema, given);
  const { scenario, rate, seconds } = options;
  const tcp = tcpLinkOf(options);
  const admin = new AdminClient(options.admin, adminKey());
  if (!(await admin.isSandbox())) checkLiveIsMeant(options);

  const terminals =
    options.terminals ??
    Math.max(Math.min(rate, USUAL_MAX_TERMINALS), Math.ceil(rate / MAX_POLLS_PER_TERMINAL));
  const http = new HttpLink(options.url, options.connections);
  const result = await runLoadTest(
    { scenario, rate, seconds, terminals },
    { admin, http, link: tcp ?? http },
    (news) => process.stderr.write(`${news}\n`),
  );

  const protocol = tcp ? 'TCP' : 'HTTP';
  const shortfalls = shortfallsOf(result, options.maxP95);
  const text = options.json
    ? JSON.stringify({ protocol, ...result, shortfalls })
    : describe(result, protocol, shortfalls);
  process.stdout.write(`${text}\n`);
  if (shortfalls.length > 0) process.exitCode = 1;
}

function tcpLinkOf({ tcp, tls, profile: name, scenario }: Options): TcpLink | undefined {
  if (!tcp && (tls || name)) throw new StartFailure('--profile and --tls go with --tcp.');
  if (!tcp) return undefined;
  const profile = loadProfile(name ?? 'standard');
  const needed: Operation[] = ['signOn', 'lookUp'];
  if (scenario !== 'miss') needed.push('create');
  if (scenario === 'sales') needed.push('confirm');
  const missing = needed.filter((operation) => !messageFor(profile, operation));
  if (missing.length > 0) {
    throw new StartFailure(`The profile lacks ${missing.join(', ')}, which this scenario needs.`);
  }
  const host = tcp.hostname.replace(/^\[|\]$/g, '');
  return new TcpLink(new Codec(profile), {
    host,
    port: Number(tcp.port),
    tls: tls ? {} : undefined,
  });
}

/** Not an option, since other users of the machine can read a command line. */
function adminKey(): string {
  const { TILLGATE_ADMIN_KEY: keys, TILLGATE_DATA_DIR: dataDir } = process.env;
  const folder = dataDir || '.tillgate';
  const key =
    keys?.split(',')[0]!.trim() || (existsSync(folder) && new DataDir(folder).readKeys().adminKey);
  if (!key) throw new StartFailure("Set TILLGATE_ADMIN_KEY, or run this in the sandbox's folder.");
  if (!/^[!-~]+$/.test(key)) throw new StartFailure('TILLGATE_ADMIN_KEY must be ASCII, no spaces.');
  return key;
}

function checkLiveIsMeant({ admin, allowLive, scenario }: Options): void {
  if (!allowLive) {
    throw new StartFailure(
      `${admin.origin} is not a sandbox. A load test competes with real sales, and leaves a ` +
        'merchant, its terminals and unpaid payments in the ledger. To go on, add --allow-live.',
    );
  }
  if (scenario === 'sales') {
    throw new StartFailure(
      'Only a sandbox takes made-up approvals: use --scenario hit, miss or outage.',
    );
  }
}
