import type { Socket } from 'node:net';
import knex, { type Knex } from 'knex';
import {
  type Client,
  type ClientConfig,
  type DatabaseError,
  type QueryResult,
  TypeOverrides,
  types,
} from 'pg';
import { Refusal, tryAgain } from '../model/refusal';
import { reasonOf } from '../runtime/failure';
import { Histogram } from '../runtime/histogram';
import type { Log } from '../runtime/log';
import { type Preparation, PreparedStatements } from './prepared';

export type Bindings = Record<string, unknown>;

/** Where a statement can run: on a pool by itself, or inside a transaction. */
export interface Session {
  query<Row>(sql: string, bindings?: Bindings): Promise<Row[]>;
}

export interface PoolLimits {
  size: number;
  maxQueued: number;
  acquireTimeoutMs: number;
  statementTimeoutMs: number;
  prepared?: Preparation;
}

/** How much longer than the server's own time-out we wait before giving up on its socket. */
const SILENCE_GRACE_MS = 500;
/** Frees the row locks of a node that froze or lost its network inside a transaction. */
const IDLE_TRANSACTION_TIMEOUT_MS = 5000;
/** The server's error classes for lost connections, conflicts, exhaustion and shutdown. */
const PASSING_ERROR = /^(08|25|40|53|55|57|58)/;

// Every bigint that we read is an amount, a count or a time, and fits a double exactly.
const typeParsers = new TypeOverrides();
typeParsers.setTypeParser(types.builtins.INT8, Number);

export function connect(url: string, size: number, settings: ClientConfig, waitMs: number): Knex {
  const connection: ClientConfig = {
    connectionString: url,
    connectionTimeoutMillis: waitMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types: typeParsers,
    ...settings,
  };
  const silent = () => {};
  return knex({
    client: 'pg',
    // Saves the version query on a first connection, which would have no time-out.
    version: '14',
    connection: connection as Knex.PgConnectionConfig,
    pool: { min: 0, max: size, createTimeoutMillis: waitMs + SILENCE_GRACE_MS },
    acquireConnectionTimeout: waitMs,
    compileSqlOnError: false,
    // Callers report errors, without the stack traces and colours that Knex prints.
    log: { warn: silent, error: silent, deprecate: silent, debug: silent },
  });
}

/** Without the statement, which Knex puts before the reason, or its advice to programmers. */
export function causeOf(error: unknown): string {
  if (error instanceof Error && error.name === 'KnexTimeoutError') return 'no connection in time';
  return reasonOf(error).replace(/^.* - /s, '');
}

/** The ledger could not be reached in time. The outcome of a write is then unknown. */
export class LedgerUnavailable extends Refusal {
  constructor(readonly reason: string) {
    super('tryAgain', tryAgain().message);
    this.cause = reason;
  }
}

/** Connections for one kind of work, with a bound on every queue and wait. */
export class Pool implements Session {
  statements = 0;
  refusals = 0;
  inUse = 0;
  queued = 0;
  readonly waits = new Histogram();
  private readonly knex: Knex;
  private readonly prepared: PreparedStatements | undefined;
  private readonly toPrimary = new WeakSet<Client>();
  private failureLoggedAtMs = -Infinity;

  constructor(
    url: string,
    readonly name: string,
    readonly limits: PoolLimits,
    private readonly log: Log,
  ) {
    const settings: ClientConfig = {
      application_name: `tillgate-${name}`,
      statement_timeout: limits.statementTimeoutMs,
      // Shorter, so that waits for locked rows free their connections before others give up.
      lock_timeout: limits.statementTimeoutMs / 2,
      idle_in_transaction_session_timeout: IDLE_TRANSACTION_TIMEOUT_MS,
    };
    this.knex = connect(url, limits.size, settings, limits.acquireTimeoutMs);
    this.prepared = limits.prepared && new PreparedStatements(this.knex, limits.prepared);
  }

  query<Row>(sql: string, bindings?: Bindings): Promise<Row[]> {
    return this.withConnection(async (client) => {
      return (await this.send(client, sql, bindings)).rows as Row[];
    });
  }

  /** Resolves only once the server has confirmed the commit. */
  transaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.withConnection(async (client) => {
      const query = async <Row>(sql: string, bindings?: Bindings) =>
        (await this.send(client, sql, bindings)).rows as Row[];
      try {
        // Statements after a row lock must see what its previous holder committed.
        await query('BEGIN ISOLATION LEVEL READ COMMITTED');
        const result = await work({ query });
        const { command } = await this.send(client, 'COMMIT');
        if (command !== 'COMMIT') throw new Error('The transaction was rolled back.');
        return result;
      } catch (error) {
        await query('ROLLBACK').catch(() => discard(client));
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.knex.destroy();
  }

  private async withConnection<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await this.acquire();
    this.inUse += 1;
    try {
      if (!this.toPrimary.has(client)) await this.requirePrimary(client);
      return await work(client);
    } finally {
      this.inUse -= 1;
      void (this.knex.client as Knex.Client).releaseConnection(client);
    }
  }

  private async acquire(): Promise<Client> {
    if (this.queued >= this.limits.maxQueued) throw this.unavailable('too many are waiting');
    this.queued += 1;
    const askedAtMs = performance.now();
    try {
      return (await (this.knex.client as Knex.Client).acquireConnection()) as Client;
    } catch (error) {
      throw this.unavailable(causeOf(error));
    } finally {
      this.queued -= 1;
      this.waits.observe(performance.now() - askedAtMs);
    }
  }

  /** A standby's answers may be of any age. A primary cannot become one and keep a connection. */
  private async requirePrimary(client: Client): Promise<void> {
    const { rows } = await this.send(client, 'SELECT WHERE pg_is_in_recovery()');
    if (rows.length === 0) return void this.toPrimary.add(client);
    discard(client);
    throw this.unavailable('it is a standby, not the primary');
  }

  private async send(client: Client, sql: string, bindings: Bindings = {}): Promise<QueryResult> {
    this.statements += 1;
    const statement =
      this.prepared?.run(client, sql, bindings) ??
      this.knex.raw(sql, bindings as Knex.ValueDict).connection(client);
    // A hung server or a half-open socket never reports its own time-out.
    const silenceMs = this.limits.statementTimeoutMs + SILENCE_GRACE_MS;
    const watchdog = setTimeout(() => discard(client), silenceMs);
    try {
      return (await statement) as QueryResult;
    } catch (error) {
      const { severity, code = '', routine } = error as Partial<DatabaseError>;
      const fromServer = severity !== undefined;
      // A prepared statement whose columns have changed type can never run again on its connection.
      if (routine === 'RevalidateCachedQuery') discard(client);
      else if (fromServer && !PASSING_ERROR.test(code)) throw error;
      // After a failover, a connection to a server that is now read-only must not be kept.
      if (!fromServer || severity === 'FATAL' || code.startsWith('25')) discard(client);
      throw this.unavailable(causeOf(error));
    } finally {
      clearTimeout(watchdog);
    }
  }

  private unavailable(cause: string): LedgerUnavailable {
    this.refusals += 1;
    if (performance.now() - this.failureLoggedAtMs > 5000) {
      this.failureLoggedAtMs = performance.now();
      this.log.warn('The ledger did not answer', { pool: this.name, cause });
    }
    return new LedgerUnavailable(cause);
  }
}

/** Fails whatever the connection is running; Knex sees the error and drops it from the pool. */
function discard(client: Client): void {
  const error = new Error('no answer in time');
  client.emit('error', error);
  (client.connection.stream as Socket).destroy(error);
}
