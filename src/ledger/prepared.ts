import type { Knex } from 'knex';
import type { Client, QueryResult } from 'pg';

interface Statement {
  name: string;
  text: string;
  /** The binding that each of `$1`, `$2`… stands for. */
  keys: readonly string[];
}

/**
 * A pooler such as PgBouncer makes up the process id that it gives a client, and gets no row here.
 * A kept plan outlives the sizes that it was made for, so it must not scan a table that was small
 * then. Forbidding that inflates costs, which would set off the JIT compiler.
 */
const CLAIM_SESSION = `
  SELECT set_config('enable_seqscan', 'off', false), set_config('jit', 'off', false)
  WHERE pg_backend_pid() = $1`;

/**
 * Compiles each statement once, and has the server keep its plan: planning a payment's statements
 * costs more than running them. Only for a pool whose statements are a fixed few.
 */
export class PreparedStatements {
  private readonly statements = new Map<string, Statement>();
  /** Behind a pooler, the next transaction may meet another session, so nothing is left in one. */
  private readonly ownsSession = new WeakMap<Client, boolean>();

  constructor(private readonly knex: Knex) {}

  async run(client: Client, sql: string, bindings: Record<string, unknown>): Promise<QueryResult> {
    const ownsSession = this.ownsSession.get(client) ?? (await this.claimSession(client));
    const { name, text, keys } = this.statements.get(sql) ?? this.compile(sql, bindings);
    if (keys.length === 0) return client.query(text);
    const values = keys.map((key) => bindings[key]);
    return client.query({ name: ownsSession ? name : undefined, text, values });
  }

  private async claimSession(client: Client): Promise<boolean> {
    const { processID } = client as Client & { processID: number };
    const claimed = (await client.query(CLAIM_SESSION, [processID])).rowCount === 1;
    this.ownsSession.set(client, claimed);
    return claimed;
  }

  private compile(sql: string, bindings: Record<string, unknown>): Statement {
    const ownNames = Object.fromEntries(Object.keys(bindings).map((key) => [key, key]));
    const { sql: text, bindings: keys } = this.knex.raw(sql, ownNames).toSQL().toNative();
    const statement = { name: `tillgate_${this.statements.size}`, text, keys: keys as string[] };
    this.statements.set(sql, statement);
    return statement;
  }
}
