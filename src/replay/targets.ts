// Where a replay goes, and how much it may do there.
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import type { Codec } from '../frames/codec';
import { exampleNames } from '../frames/load-profile';
import { StartFailure } from '../runtime/failure';
import { clientTls } from '../runtime/tls';
import type { Target } from './player';
import { proveSameGateway } from './same-gateway';
import { SandboxApi } from './sandbox-api';

export interface TargetOptions {
  profile?: string;
  target?: { host: string; port: number };
  admin?: string;
  adminKey?: string;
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
  const { admin, allowWrites } = options;
  const line = { ...address, tls: clientTls(options), timeoutMs: options.timeout * 1000 };
  const keys = options.keys ? readKeys(options.keys) : undefined;
  const api = admin ? apiAt(admin, options.adminKey) : undefined;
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

function apiAt(url: string, adminKey: string | undefined): SandboxApi {
  if (adminKey) return new SandboxApi(url, adminKey);
  throw new StartFailure("--admin needs the target's admin key in TILLGATE_ADMIN_KEY.");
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
