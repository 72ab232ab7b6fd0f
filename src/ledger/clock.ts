import type { Session } from './pool';

/**
 * Names one unbroken history of the ledger. It changes with another database, a crash, a restart
 * (which a restored backup implies), a failover and a dump loaded into the running server. After a
 * crash or a failover it is null until a clock has been read.
 */
export const EPOCH = `(
  SELECT concat_ws('/', id, tableoid, extract(epoch FROM pg_postmaster_start_time()))
  FROM ledger_run
)`;

export const millisecondsOf = (timestamp: string) => `(date_part('epoch', ${timestamp}) * 1000)`;

/** A few seconds' worth, for the auditor. */
const READINGS_KEPT = 20;

interface Reading {
  epoch: string;
  nowMs: number;
  pgSnapshot: string;
}

/** A node's only source of the time of day, since its own clock may be wrong by minutes. */
export class LedgerClock {
  epoch = '';
  private offsetMs = 0;
  private askedAtMs = -Infinity;
  private readings: (Reading & { answeredAtMs: number })[] = [];

  constructor(private readonly session: Session) {}

  /** Never behind the ledger: the reading is taken to have been made the moment it was asked for. */
  nowMs(monotonicMs = performance.now()): number {
    return monotonicMs + this.offsetMs;
  }

  get readingAgeMs(): number {
    return performance.now() - this.askedAtMs;
  }

  /** The latest reading that was complete by then, on the monotonic clock. */
  readingBefore(monotonicMs: number): Reading | undefined {
    return this.readings.findLast((reading) => reading.answeredAtMs <= monotonicMs);
  }

  async read(): Promise<void> {
    const askedAtMs = performance.now();
    const [reading] = await this.session.query<Reading>(
      `SELECT ${EPOCH} AS epoch, ceil(${millisecondsOf('now()')}) AS "nowMs",
              pg_current_snapshot()::text AS "pgSnapshot"`,
    );
    if (!reading?.epoch) {
      await this.session.query('INSERT INTO ledger_run DEFAULT VALUES ON CONFLICT DO NOTHING');
      return this.read();
    }
    this.epoch = reading.epoch;
    this.offsetMs = reading.nowMs - askedAtMs;
    this.askedAtMs = askedAtMs;
    const kept = this.readings.slice(1 - READINGS_KEPT);
    this.readings = [...kept, { ...reading, answeredAtMs: performance.now() }];
  }
}
