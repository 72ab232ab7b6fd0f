// Where a replay goes, and how much it may do there.
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import type { Codec } from '../frames/codec';
import { exampleNames } from '../frames/load-profile';
import { messageFor } from '../frames/profile';
import { reasonOf, StartFailure } from '../runtime/failure';
import { TerminalClient } from '../tcp/client';
import type { Target } from './player';
import { randomDigits, SandboxApi } from './sandbox-api';
import { hasSucceeded } from './script';
import { aliasLengthOf } from './stagehand';
import { LOOKUPS } from './terminals';

export interface TargetOptions {
  profile?: string;
  target?: { host: string; port: number };
  admin?: string;
  keys?: string;
  allowWrites?: boolean;
  tls?: boolean;
  ca?: string;
  timeout: number;
}

export interface Targets {
  notes: string[];
  for(codec: Codec): Promise<Target>;
  stop(): Promise<void>;
}

export function openTargets(options: TargetOptions): Targets | Promise<Targets> {
  if (options.target) return openGiven(options.target, options);
  const stray = (['admin', 'keys', 'tls', 'ca'] as const).find((name) => options[name]);
  if (stray) throw new StartFailure(`--${stray} needs --target.`);
  return openThrowAway(options);
}

/** It starts when the first capture has been read, so a bad file is refused at once. */
function openThrowAway({ profile, timeout }: TargetOptions): Targets {
  const profiles = profile ? [profile] : exampleNames();
  const start = async () => (await import('./throw-away.js')).startThrowAway(profiles);
  let starting: ReturnType<typeof start> | undefined;
  return {
    notes: [],
    async for(codec) {
      const { api, host, ports } = await (starting ??= start());
      const port = ports[profile ? 0 : profiles.indexOf(codec.profile.name)]!;
      return { line: { host, port, timeoutMs: timeout * 1000 }, sandbox: api };
    },
    stop: async () => (await starting)?.stop(),
  };
}

async function openGiven(address: { host: string; port: number }, options: TargetOptions) {
  const { admin, allowWrites, ca } = options;
  const tls = ca ? { ca: readFileSync(ca) } : options.tls ? {} : undefined;
  const line = { ...address, tls, timeoutMs: options.timeout * 1000 };
  const keys = options.keys ? readKeys(options.keys) : undefined;
  const api = admin ? new SandboxApi(admin, adminKey()) : undefined;
  const sandbox = (await api?.mode()) === 'sandbox' ? api : undefined;
  const proved = new Set<string>();
  return {
    notes: api && !sandbox ? ['The target is live, so nothing is set up there.'] : [],
    async for(codec: Codec) {
      if (sandbox && !proved.has(codec.profile.name)) {
        await proveSameGateway(sandbox, codec, line, allowWrites);
      }
      proved.add(codec.profile.name);
      return { line, sandbox, keys, allowWrites };
    },
    stop: async () => sandbox?.retire(),
  };
}

function adminKey(): string {
  const key = process.env.TILLGATE_ADMIN_KEY?.split(',')[0]?.trim() ?? '';
  if (/^[!-~]+$/.test(key)) return key;
  throw new StartFailure("--admin needs the target's admin key in TILLGATE_ADMIN_KEY.");
}

/** A sandbox's --admin beside a live gateway's --target must not unlock writes to the live one. */
async function proveSameGateway(
  api: SandboxApi,
  codec: Codec,
  line: Target['line'],
  allowWrites = false,
) {
  const lookup = LOOKUPS.find((operation) => messageFor(codec.profile, operation));
  if (!lookup && allowWrites) return;
  if (!lookup) {
    throw new StartFailure(
      'The profile has no lookup to check the target with: add --allow-writes.',
    );
  }
  const length = aliasLengthOf(codec, 'posId');
  const terminal = { posId: randomDigits(length), byNetwork: true, networkWrites: false };
  const login = await api.enrol(terminal, length);
  const orderNo = randomDigits(aliasLengthOf(codec, 'orderNo'));
  const { body } = await api.asTerminal(login, '/payments', { orderNo, amount: 1 });
  const values = {
    posId: login.posId,
    transactionNo: body.transactionNo,
    orderNo,
    after: 0,
    wait: 0,
  };
  const client = new TerminalClient(codec, line);
  const outcome = await client
    .ask(lookup, values)
    .then(
      ({ reply }) =>
        hasSucceeded(reply.values) ? undefined : `It got ${reply.values.responseCode}.`,
      reasonOf,
    );
  client.close();
  if (outcome === undefined) return;
  throw new StartFailure(
    `A payment made through --admin could not be looked up at --target, so they are not one ` +
      `sandbox, or its profile is not ${codec.profile.name}. ${outcome}`,
  );
}

/** As `tillgate import` writes them. No error quotes the file. */
function readKeys(file: string): Map<string, string> {
  const text = readFileSync(file);
  let rows: Record<string, string | undefined>[] = [];
  try {
    rows = parse(text, {
      bom: true,
      trim: true,
      delimiter: [',', ';', '\t'],
      skip_empty_lines: true,
      relax_column_count: true,
      columns: (names: string[]) => names.map((name) => name.toLowerCase()),
    });
  } catch {
    // Told below.
  }
  const keys = new Map(rows.flatMap(({ posid, key }) => (posid && key ? [[posid, key]] : [])));
  if (keys.size > 0) return keys;
  throw new StartFailure(`${file} must be a CSV whose first row names the columns posId and key.`);
}
