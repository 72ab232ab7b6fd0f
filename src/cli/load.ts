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
import { clientTls } from '../runtime/tls';
import { DataDir } from '../sandbox/data-dir';
import type { Address } from './address';
import { givenAdminKey } from './admin-key';
import { readOptions } from './options';

/** Real tills poll once a second. Past this many, each polls faster instead. */
const USUAL_MAX_TERMINALS = 1000;
/** Half of the default rate limit. */
const MAX_POLLS_PER_TERMINAL = 25;

/** Commander has read the addresses already. */
const optionsSchema = z.object({
  scenario: z.enum(SCENARIOS, `must be one of ${SCENARIOS.join(', ')}`),
  rate: digits(1, 1_000_000),
  seconds: digits(1, 86_400),
  terminals: digits(1, 100_000).optional(),
  connections: digits(1, 50_000),
  maxP95: digits(1, 60_000),
  url: z.string(),
  admin: z.string(),
  tcp: z.custom<Address>().optional(),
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
  const admin = new AdminClient(new URL(options.admin), givenAdminKey() ?? sandboxAdminKey());
  if (!(await admin.isSandbox())) checkLiveIsMeant(options);

  const terminals =
    options.terminals ??
    Math.max(Math.min(rate, USUAL_MAX_TERMINALS), Math.ceil(rate / MAX_POLLS_PER_TERMINAL));
  const http = new HttpLink(new URL(options.url), options.connections);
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
  return new TcpLink(new Codec(profile), { ...tcp, tls: clientTls({ tls }) });
}

function sandboxAdminKey(): string {
  const folder = process.env.TILLGATE_DATA_DIR || '.tillgate';
  const key = existsSync(folder) && new DataDir(folder).readKeys().adminKey;
  if (!key) throw new StartFailure("Set TILLGATE_ADMIN_KEY, or run this in the sandbox's folder.");
  return key;
}

function checkLiveIsMeant({ admin, allowLive, scenario }: Options): void {
  if (!allowLive) {
    throw new StartFailure(
      `${admin} is not a sandbox. A load test competes with real sales, and leaves a ` +
        'merchant, its terminals and unpaid payments in the ledger. To go on, add --allow-live.',
    );
  }
  if (scenario === 'sales') {
    throw new StartFailure(
      'Only a sandbox takes made-up approvals: use --scenario hit, miss or outage.',
    );
  }
}
