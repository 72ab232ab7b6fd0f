import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import type { RedisConfig } from '../config';
import { reasonOf } from '../runtime/failure';
import { Histogram } from '../runtime/histogram';
import type { Log } from '../runtime/log';
import { type ScriptCommands, SCRIPTS } from './scripts';

export type Client = Redis & ScriptCommands;

/** Time-outs count timer ticks, so that a stall of this node is not blamed on Redis. */
const TICK_MS = 25;
const TIMEOUT_MS = 100;
const CONNECT_TIMEOUT_MS = 1000;
const OLDEST_MAJOR_VERSION = 7;
const CLOSED = 'the connection closed';

const OPTIONS = {
  lazyConnect: true,
  protocol: 2,
  scripts: SCRIPTS,
  connectTimeout: CONNECT_TIMEOUT_MS,
  socketTimeout: 2000,
  disconnectTimeout: 100,
  retryStrategy: (attempt) => Math.min(attempt * 50, 500),
  // A command is never queued or resent: by then the ledger has answered.
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  // After a failover the old master is a replica, and only a new connection finds the new one.
  reconnectOnError: (error) => error.message.includes('READONLY'),
  enableReadyCheck: false,
  disableClientInfo: true,
  maintNotifications: 'disabled',
} satisfies RedisOptions;

export function createClient(config: RedisConfig): Client {
  const { username, password } = config;
  if ('url' in config) {
    const { protocol, hostname } = new URL(config.url);
    const named = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''));
    const tls = named ? { tls: { servername: hostname } } : {};
    return new Redis(config.url, { ...OPTIONS, ...tls, username, password }) as Client;
  }
  return new Redis({
    ...OPTIONS,
    username,
    password,
    name: config.masterName,
    sentinels: config.sentinels,
    sentinelPassword: config.sentinelPassword,
    sentinelCommandTimeout: CONNECT_TIMEOUT_MS,
    sentinelRetryStrategy: OPTIONS.retryStrategy,
    sentinelReconnectStrategy: () => 1000,
    failoverDetector: true,
    ...(config.tls && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
  }) as Client;
}

/** The connection to Redis and its breaker. Nothing here throws: a failure gives `undefined`. */
export class Connection {
  /** While open, only the relay tries Redis. It starts open, until the relay's first script. */
  breakerOpen = true;
  failures = 0;
  readonly durations = new Histogram();
  private readonly client: Client;
  private readonly loggedCauses = new Set<string>();
  /** Why the server cannot be used at all, if so. */
  private obstacle: string | undefined = 'it has not answered yet';
  private inspected = Promise.resolve();

  constructor(
    config: RedisConfig,
    private readonly log: Log,
  ) {
    this.client = createClient(config);
    this.client.on('error', (error) => (this.obstacle = this.causeOf(error)));
    this.client.on('close', () => (this.obstacle ??= CLOSED));
    this.client.on('ready', () => {
      this.inspected = this.inspect();
    });
  }

  /** Waits briefly for a first connection; the client goes on trying after that. */
  async open(): Promise<void> {
    const connected = this.client.connect().then(() => this.inspected);
    await within(CONNECT_TIMEOUT_MS, connected).catch(() => {});
  }

  close(): void {
    this.client.disconnect();
  }

  async call<T>(command: (client: Client) => Promise<T>, timeoutMs = TIMEOUT_MS) {
    if (this.obstacle !== undefined) return this.trip(this.obstacle);
    const sentAtMs = performance.now();
    try {
      return await within(timeoutMs, command(this.client));
    } catch (error) {
      return this.trip(this.causeOf(error));
    } finally {
      this.durations.observe(performance.now() - sentAtMs);
    }
  }

  /** '' on failure, which leaves the breaker alone: a Redis that forbids INFO is still of use. */
  info(): Promise<string> {
    return within(CONNECT_TIMEOUT_MS, this.client.info()).catch(() => '');
  }

  closeBreaker(): void {
    if (!this.breakerOpen) return;
    this.breakerOpen = false;
    this.loggedCauses.clear();
    this.log.info('Redis is in use');
  }

  private trip(cause: string): undefined {
    this.breakerOpen = true;
    this.failures += 1;
    if (!this.loggedCauses.has(cause)) {
      this.loggedCauses.add(cause);
      this.log.warn('Redis cannot be used, so the ledger answers', { cause });
    }
    return undefined;
  }

  private async inspect(): Promise<void> {
    const { client } = this;
    try {
      const obstacle = await client.info().then(obstacleIn, (error) => {
        // Where INFO is forbidden or renamed, the relay's script will show what is wrong.
        if (!/^(NOPERM|ERR|BUSY)/.test(reasonOf(error))) throw error;
        return undefined;
      });
      // When its own SELECT fails the client goes on in database 0, which may be someone else's.
      if (!obstacle && client.options.db) await client.select(client.options.db);
      this.obstacle = obstacle;
    } catch (error) {
      this.obstacle = this.causeOf(error);
      // A busy server may pass later, and only a new connection is inspected again.
      if (this.obstacle.startsWith('BUSY')) client.disconnect(true);
    }
  }

  /** In an operator's words, and the same at each retry, so that it is logged once. */
  private causeOf(error: unknown): string {
    const cause = reasonOf(error);
    if (/NOPERM.*'eval|unknown command .eval/i.test(cause)) {
      return 'it forbids scripts (EVAL and EVALSHA)';
    }
    if (/^(Socket timeout|Reached the max retries|Stream isn't writeable)/.test(cause)) {
      return CLOSED;
    }
    if (cause.includes('No such master')) {
      return `the Sentinels know no master named "${this.client.options.name}"`;
    }
    return cause.replace(/ Retrying from scratch after \d+ms\./, '');
  }
}

function obstacleIn(info: string): string | undefined {
  const version = /^redis_version:(\S+)/m.exec(info)?.[1] ?? '';
  if (parseInt(version) < OLDEST_MAJOR_VERSION) {
    return `version ${version} is too old; Redis ${OLDEST_MAJOR_VERSION} or later is needed`;
  }
  if (/^cluster_enabled:1/m.test(info)) return 'it runs in cluster mode, which is not supported';
  if (/^(redis|server)_mode:sentinel/m.test(info)) return 'it is a Sentinel; use REDIS_SENTINELS';
  return undefined;
}

function within<T>(timeoutMs: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let ticksLeft = timeoutMs / TICK_MS;
    const timer = setInterval(() => {
      if (--ticksLeft > 0) return;
      clearInterval(timer);
      // Timers run before sockets are read, so a reply that has arrived gets its turn first.
      setImmediate(() => reject(new Error(`no answer in ${timeoutMs} ms`)));
    }, TICK_MS);
    work.finally(() => clearInterval(timer)).then(resolve, reject);
  });
}
