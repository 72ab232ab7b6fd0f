import type { Knex } from 'knex';
import type { Client, QueryResult } from 'pg';

interface Statement {
  /** Absent for one that the server is not to keep. */
  name: string | undefined;
  text: string;
  /** The binding that each of `$1`, `$2`… stands for. */
  keys: readonly string[];
}

const SETTINGS = {
  // Planning a payment's or a poll's statements costs more than running them. A kept plan outlives
  // the sizes that it was made for, so it must not scan a table that was small then.
  withPlans: { setting: 'enable_seqscan', value: 'off' },
  // The best plan for a report depends on the merchant's size, so only the parsing is saved.
  withoutPlans: { setting: 'plan_cache_mode', value: 'force_custom_plan' },
};

export type Preparation = keyof typeof SETTINGS;

/**
 * A pooler such as PgBouncer makes up the process id that it gives a client, and gets no row here.
 * Large estimates set off the JIT compiler, which takes a hundred times as long as our statements.
 */
const CLAIM_SESSION = `
  SELECT set_config($1, $2, false), set_config('jit', 'off', false) WHERE pg_backend_pid() = $3`;

/** Filters combine in thousands of ways, and each one kept takes memory in every connection. */
const MAX_KEPT = 200;

/** Compiles each statement once, and has the server keep it. No value may be part of the text. */
export class PreparedStatements {
  private readonly statements = new Map<string, Statement>();
  /** Behind a pooler, the next transaction may meet another session, so nothing is left in one. */
  private readonly ownsSession = new WeakMap<Client, boolean>();

  constructor(
    private readonly knex: Knex,
    private readonly preparation: Preparation,
  ) {}

  async run(client: Client, sql: string, bindings: Record<string, unknown>): Promise<QueryResult> {
    const ownsSession = this.ownsSession.get(client) ?? (await this.claimSession(client));
    const { name, text, keys } = this.statements.get(sql) ?? this.compile(sql, bindings);
    if (keys.length === 0) return client.query(text);
    const values = keys.map((key) => bindings[key]);
    return client.query({ name: ownsSession ? name : undefined, text, values });
  }

  private async claimSession(client: Client): Promise<boolean> {
    const { processID } = client as Client & { processID: number };
    const { setting, value } = SETTINGS[this.preparation];
    const claimed = (await client.query(CLAIM_SESSION, [setting, value, processID])).rowCount === 1;
    this.ownsSession.set(client, claimed);
    return claimed;
  }

  private compile(sql: string, bindings: Record<string, unknown>): Statement {
    const ownNames = Object.fromEntries(Object.keys(bindings).map((key) => [key, key]));
    const { sql: text, bindings: keys } = this.knex.raw(sql, ownNames).toSQL().toNative();
    const { size } = this.statements;
    const name = size < MAX_KEPT ? `tillgate_${size}` : undefined;
    const statement = { name, text, keys: keys as string[] };
    if (name) this.statements.set(sql, statement);
    return statement;
  }
}
