import type { RedisConfig } from '../config';
import type { LedgerClock } from '../ledger/clock';
import type { Session } from '../ledger/pool';
import type { LedgerSnapshot, PaymentKey, Snapshot } from '../model/payment';
import type { Log } from '../runtime/log';
import type { Loops } from '../runtime/loops';
import type { Metrics } from '../runtime/metrics';
import { Connection } from './connection';
import { CURSOR_KEY, KEY_GRACE_MS, keyOf, MAX_LAG_MS, parseValue, scriptInput } from './formats';
import { HINT_PING_INTERVAL_MS, Hints } from './hints';
import { RedisUsage, USAGE_INTERVAL_MS } from './redis-usage';
import { relay, RELAY_INTERVAL_MS } from './relay';
import { Replica } from './replica';

/** What a node knew before it sent a ledger statement, which decides what it may write after. */
export interface Ticket {
  readonly cursorText: string;
  readonly epoch: string;
}

/** The door to Redis. It never throws: when Redis fails or is absent, every read is a miss. */
export class SnapshotCache {
  /** The query cache rests on the same cursor. */
  readonly replica: Replica | undefined;
  private readonly usage: RedisUsage | undefined;
  private hints: Hints | undefined;
  private refusedRefills = 0;

  constructor(
    private readonly config: RedisConfig | undefined,
    private readonly clock: LedgerClock,
    log: Log,
    metrics: Metrics,
  ) {
    if (!config) return;
    const replica = new Replica(new Connection(config, log), clock);
    this.replica = replica;
    const { connection } = replica;
    this.usage = new RedisUsage(connection, metrics);
    metrics.gauge('cache_breaker_open', 'Whether Redis is being avoided.', [], () =>
      Number(connection.breakerOpen),
    );
    metrics.gauge('cache_lag_seconds', 'Age of the cursor.', [], () => replica.lagMs / 1000);
    metrics.counter('cache_failures_total', 'Failed Redis calls.', [], () => connection.failures);
    metrics.counter(
      'cache_refused_refills_total',
      'Refills that the write rule refused.',
      [],
      () => this.refusedRefills,
    );
  }

  /** Runs a first pass before returning, so that a new node's first write is not skipped. */
  async start(relaySession: Session, loops: Loops): Promise<void> {
    const { replica } = this;
    if (!replica) return;
    await replica.connection.open();
    await relay(replica, relaySession).catch(() => {});
    loops.every(RELAY_INTERVAL_MS, 'relay', () => relay(replica, relaySession));
    loops.every(USAGE_INTERVAL_MS, 'Redis usage', async () => this.usage?.read());
  }

  /** Calls `onHint` soon after a payment changes on any node, but not always. */
  listen(onHint: (transactionNo: string) => void, loops: Loops): void {
    if (!this.config) return;
    const hints = new Hints(this.config, onHint);
    this.hints = hints;
    loops.every(HINT_PING_INTERVAL_MS, 'hints', () => hints.ping());
  }

  stop(): void {
    this.hints?.close();
    this.replica?.connection.close();
  }

  get inUse(): boolean {
    return this.replica?.connection.breakerOpen === false;
  }

  /** In the order asked, with nothing for a miss. One `MGET` fetches the values and their cursor. */
  async read(payments: PaymentKey[]): Promise<(Snapshot | undefined)[]> {
    const { replica } = this;
    if (!replica || !this.inUse) return [];
    const keys = payments.map(keyOf);
    keys.push(CURSOR_KEY);
    const values = await replica.connection.call((redis) => redis.mget(keys));
    if (!values) return [];

    replica.observe(values.pop());
    const cursor = replica.cursorWithin(MAX_LAG_MS);
    if (!cursor) return [];
    const nowMs = this.clock.nowMs();
    return values.map((value) => (value ? parseValue(value, cursor.generation, nowMs) : undefined));
  }

  /** Take one before the statement whose rows will be written. */
  ticket(): Ticket {
    return { cursorText: this.replica?.cursorText ?? '', epoch: this.clock.epoch };
  }

  async writeCommitted(ticket: Ticket, snapshots: LedgerSnapshot[]): Promise<void> {
    await this.write(ticket, snapshots, 'commit');
  }

  async refill(ticket: Ticket, snapshots: LedgerSnapshot[]): Promise<void> {
    if (!this.inUse) return;
    const nowMs = this.clock.nowMs();
    const alive = snapshots.filter((snapshot) => snapshot.deadlineMs + KEY_GRACE_MS > nowMs);
    const refused = await this.write(ticket, alive, 'refill');
    this.refusedRefills += refused;
  }

  private async write(ticket: Ticket, snapshots: LedgerSnapshot[], cause: 'commit' | 'refill') {
    if (!this.replica || !this.inUse || snapshots.length === 0) return 0;
    const { keys, values } = scriptInput(snapshots);
    const refused = await this.replica.connection.call((redis) =>
      redis.writeSnapshots(keys.length, keys, [ticket.cursorText, ticket.epoch, cause, ...values]),
    );
    return refused ?? 0;
  }
}
