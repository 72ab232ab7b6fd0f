import path from 'node:path';
import { z } from 'zod';
import { parseNetwork } from './merchants/networks';
import type { Mode } from './model/directory';
import { digits } from './model/fields';
import { StartFailure } from './runtime/failure';

export type RedisConfig = { username?: string; password?: string } & (
  | { url: string }
  | {
      sentinels: { host: string; port: number }[];
      masterName: string;
      sentinelPassword?: string;
      tls: boolean;
    }
);

const port = (byDefault: number) => digits(0, 65535).default(byDefault);

function isUrl(value: string): boolean {
  // PostgreSQL's URLs may leave the host out, and name a socket in the query.
  const complete = value.replace(/^(postgres.*)@\//, '$1@socket/');
  return URL.canParse(complete) && !/%(?![\da-f]{2})/i.test(value);
}

const urlOf = (protocol: RegExp, example: string) =>
  z
    .string()
    .refine((value) => protocol.test(value) && isUrl(value), {
      error: `must be a URL such as ${example}, with special characters %-escaped`,
    })
    .optional();

const list = <T>(item: z.ZodType<T, string>) =>
  z
    .string()
    .transform((value) => value.split(',').map((part) => part.trim()))
    .pipe(z.array(item));

const hostAndPort = z
  .string()
  .regex(/^[^\s/@]+:\d{1,5}$/, 'must be host:port pairs, separated by commas')
  .transform((value) => ({
    host: value.slice(0, value.lastIndexOf(':')).replace(/^\[|\]$/g, ''),
    port: Number(value.slice(value.lastIndexOf(':') + 1)),
  }));

const portAndProfile = z
  .string()
  .regex(/^\d{1,5}:./, { error: 'must be port:file pairs, separated by commas', abort: true })
  .transform((value) => ({ port: parseInt(value), profile: value.replace(/^\d+:\s*/, '') }))
  .refine(({ port }) => port <= 65535, 'must have ports from 0 to 65535');

const network = z
  .string()
  .refine(parseNetwork, 'must be networks such as 10.0.0.0/24, separated by commas')
  .transform((value) => parseNetwork(value)!);

const listenerName = z
  .string()
  .toLowerCase()
  .regex(/^(http|admin|tcp|\d+)$/, 'must list http, admin, tcp or ports of TILLGATE_TCP_PROFILES');

const adminKey = z.string().regex(/^[!-~]{32,}$/, 'must be 32 or more ASCII characters, no spaces');

// No message quotes a value, since several of them are secret.
const variables = z.object({
  DATABASE_URL: urlOf(/^postgres(ql)?:\/\//, 'postgres://user:password@host:5432/tillgate'),
  REDIS_URL: urlOf(/^rediss?:\/\//, 'redis://host:6379 or rediss://:password@host:6380'),
  REDIS_SENTINELS: list(hostAndPort).optional(),
  REDIS_MASTER_NAME: z.string().optional(),
  REDIS_USERNAME: z.string().optional(),
  REDIS_PASSWORD: z.string().optional(),
  REDIS_SENTINEL_PASSWORD: z.string().optional(),
  REDIS_TLS: z.stringbool({ error: 'must be true or false' }).optional(),
  TILLGATE_ADMIN_KEY: list(adminKey)
    .refine((keys) => keys.length <= 2, 'must be one key, or two separated by a comma')
    .optional(),
  TILLGATE_HOST: z.string().default('127.0.0.1'),
  TILLGATE_ADMIN_HOST: z.string().default('127.0.0.1'),
  TILLGATE_HTTP_PORT: port(8080),
  TILLGATE_TCP_PORT: port(7700),
  TILLGATE_ADMIN_PORT: port(8081),
  TILLGATE_TCP_PROFILES: list(portAndProfile).default([]),
  TILLGATE_TRUSTED_PROXIES: list(network).default([]),
  TILLGATE_TLS_CERT: z.string().optional(),
  TILLGATE_TLS_KEY: z.string().optional(),
  TILLGATE_TLS_LISTENERS: list(listenerName).optional(),
  TILLGATE_TCP_MAX_CONNECTIONS: digits(1, 10_000_000).default(200_000),
  TILLGATE_TCP_MAX_STRANGERS: digits(1, 10_000_000).default(10_000),
  TILLGATE_TCP_FRAME_SECONDS: digits(1, 3600).default(30),
  TILLGATE_TCP_IDLE_SECONDS: digits(1, 30 * 86_400).default(86_400),
  TILLGATE_PAYMENT_TTL_SECONDS: digits(1, 3600).default(120),
  TILLGATE_RATE_LIMIT: digits(1, 1_000_000_000).default(50),
  TILLGATE_ORDER_OVERDUE_SECONDS: digits(0, 7 * 86_400).default(600),
  TILLGATE_DRAIN_SECONDS: digits(0, 15).default(2),
  TILLGATE_LOG_LEVEL: z
    .enum(['error', 'warn', 'info'], 'must be error, warn or info')
    .default('info'),
  TILLGATE_DATA_DIR: z.string().default('.tillgate'),
});

type Variables = z.infer<typeof variables>;
type Environment = Record<string, string | undefined>;
export type Config = ReturnType<typeof loadConfig>;

export function loadConfig(mode: Mode, environment: Environment) {
  const required = mode === 'live' ? ['DATABASE_URL', 'TILLGATE_ADMIN_KEY'] : [];
  const values = check(variables, environment, required);
  return {
    mode,
    databaseUrl: values.DATABASE_URL,
    redis: redisConfigOf(values),
    adminKeys: values.TILLGATE_ADMIN_KEY ?? [],
    host: values.TILLGATE_HOST,
    adminHost: values.TILLGATE_ADMIN_HOST,
    httpPort: values.TILLGATE_HTTP_PORT,
    tcpPort: values.TILLGATE_TCP_PORT,
    adminPort: values.TILLGATE_ADMIN_PORT,
    tcpProfiles: values.TILLGATE_TCP_PROFILES,
    trustedProxies: values.TILLGATE_TRUSTED_PROXIES,
    tls: tlsConfigOf(values),
    tcpLimits: {
      maxConnections: values.TILLGATE_TCP_MAX_CONNECTIONS,
      maxStrangers: values.TILLGATE_TCP_MAX_STRANGERS,
      frameSeconds: values.TILLGATE_TCP_FRAME_SECONDS,
      idleSeconds: values.TILLGATE_TCP_IDLE_SECONDS,
    },
    paymentTtlSeconds: values.TILLGATE_PAYMENT_TTL_SECONDS,
    rateLimit: values.TILLGATE_RATE_LIMIT,
    orderOverdueSeconds: values.TILLGATE_ORDER_OVERDUE_SECONDS,
    drainSeconds: values.TILLGATE_DRAIN_SECONDS,
    logLevel: values.TILLGATE_LOG_LEVEL,
    dataDir: path.resolve(values.TILLGATE_DATA_DIR),
  };
}

/** For commands that need the database and nothing else. */
export function loadDatabaseUrl(environment: Environment): string {
  return check(variables.pick({ DATABASE_URL: true }), environment, ['DATABASE_URL']).DATABASE_URL!;
}

function check<T>(schema: z.ZodType<T>, environment: Environment, required: string[]): T {
  // An empty variable counts as unset, which is how container tools pass one on.
  const given = Object.fromEntries(
    Object.entries(environment)
      .map(([name, value]) => [name, value?.trim()] as const)
      .filter(([, value]) => value),
  );
  const result = schema.safeParse(given);
  const problems = new Set([
    ...required.filter((name) => !given[name]).map((name) => `${name} is not set`),
    ...(result.error?.issues ?? []).map((issue) => `${String(issue.path[0])} ${issue.message}`),
  ]);
  if (!result.success || problems.size > 0) throw new StartFailure(`${[...problems].join('; ')}.`);
  return result.data;
}

/** With a certificate, every listener uses it unless some are named. */
function tlsConfigOf(values: Variables) {
  const { TILLGATE_TLS_CERT: certFile, TILLGATE_TLS_KEY: keyFile } = values;
  const named = values.TILLGATE_TLS_LISTENERS;
  if (!certFile && !keyFile && !named) return undefined;
  if (!certFile || !keyFile) {
    throw new StartFailure('TLS needs both TILLGATE_TLS_CERT and TILLGATE_TLS_KEY.');
  }
  const ports = values.TILLGATE_TCP_PROFILES.map(({ port }) => String(port));
  const all = ['http', 'admin', 'tcp', ...ports];
  const unknown = named?.find((name) => !all.includes(name));
  if (unknown) {
    throw new StartFailure(`TILLGATE_TLS_LISTENERS has ${unknown}: use ${all.join(', ')}.`);
  }
  return { certFile, keyFile, listeners: named ?? all };
}

function redisConfigOf(values: Variables): RedisConfig | undefined {
  const { REDIS_URL: url, REDIS_SENTINELS: sentinels, REDIS_MASTER_NAME: masterName } = values;
  const login = { username: values.REDIS_USERNAME, password: values.REDIS_PASSWORD };
  if (url && sentinels) throw new StartFailure('Set REDIS_URL or REDIS_SENTINELS, not both.');
  if (!sentinels !== !masterName) {
    throw new StartFailure('REDIS_SENTINELS and REDIS_MASTER_NAME must be set together.');
  }
  if (url && values.REDIS_TLS && !url.startsWith('rediss:')) {
    throw new StartFailure('REDIS_TLS is set, so REDIS_URL must begin with rediss://.');
  }
  if (url) return { url, ...login };
  if (!sentinels || !masterName) return undefined;
  const sentinelPassword = values.REDIS_SENTINEL_PASSWORD;
  return { sentinels, masterName, sentinelPassword, tls: values.REDIS_TLS ?? false, ...login };
}
