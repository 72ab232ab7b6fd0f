// Watches the ledger on a connection of its own, and records each state of each payment with the
// times between which it was committed. That is the truth against which answers are judged.
const { setTimeout: sleep } = require('node:timers/promises');
const { Client } = require('pg');
const { wallMs } = require('./recorder');

const INTERVAL_MS = 25;
/** A read this slow means that the machine, and not the gateway, is holding things up. */
const STALL_MS = 250;
/** A crash lets transaction ids that wrote nothing be used again. */
const REUSABLE_IDS = 2000;

const READ = `
  SELECT pg_current_snapshot()::text AS snapshot, coalesce(json_agg(json_build_object(
    'transactionNo', transaction_no, 'statusVersion', e.status_version, 'status', e.status,
    'stage', e.stage, 'amount', e.amount, 'refundedAmount', e.refunded_amount,
    'channel', e.channel, 'approvalNo', e.approval_no, 'orderNo', p.order_no,
    'writtenMs', date_part('epoch', e.at) * 1000,
    'deadlineMs', date_part('epoch', p.expires_at) * 1000
  ) ORDER BY e.status_version), '[]') AS states
  FROM payment_events e JOIN payments p USING (transaction_no)
  WHERE xid >= pg_snapshot_xmin($1) AND NOT pg_visible_in_snapshot(xid, $1)`;

const idOf = (state) => `${state.transactionNo} ${state.statusVersion} ${state.writtenMs}`;

function somewhatBefore(snapshot) {
  const xmin = Math.max(3, parseInt(snapshot) - REUSABLE_IDS);
  return `${xmin}:${xmin}:`;
}

class Witness {
  #url;
  #recorder;
  #client;
  #snapshot = '3:3:';
  #askedAtMs = 0;
  #seen = new Map();
  #watching;
  #loop;

  constructor(url, recorder) {
    this.#url = url;
    this.#recorder = recorder;
  }

  get stateCount() {
    return this.#seen.size;
  }

  start() {
    this.#watching = true;
    this.#loop = this.#watch();
  }

  /** Reads once more, so that nothing committed so far is missed. */
  async stop() {
    this.#watching = false;
    await this.#loop;
    this.#record(await this.#read());
    await this.#client.end();
    this.#client = undefined;
  }

  /** Call it before a backup is taken, and give the result to `noteRestore`. */
  mark() {
    return { snapshot: this.#snapshot, stateCount: this.#seen.size };
  }

  /** While stopped: each payment that lost a state returns to its last surviving one, or is gone. */
  async noteRestore({ snapshot, stateCount }) {
    this.#snapshot = snapshot;
    const reading = await this.#read();
    const surviving = new Set(reading.states.map(idOf));
    const lost = [...this.#seen].slice(stateCount).filter(([id]) => !surviving.has(id));
    for (const [id] of lost) this.#seen.delete(id);

    const latest = new Map([...this.#seen.values()].map((state) => [state.transactionNo, state]));
    for (const transactionNo of new Set(lost.map(([, state]) => state.transactionNo))) {
      const state = latest.get(transactionNo) ?? { transactionNo, statusVersion: 0 };
      this.#recorder.note('state', { ...state, ...reading.bounds, restored: true });
    }
    this.#record(reading);
  }

  async #watch() {
    while (this.#watching) {
      const fromMs = wallMs();
      try {
        this.#record(await this.#read());
      } catch {
        // The ledger is down. The next read covers the gap.
        this.#client = undefined;
      }
      await sleep(INTERVAL_MS);
      if (wallMs() - fromMs > STALL_MS) this.#recorder.note('stall', { fromMs, toMs: wallMs() });
    }
  }

  async #read() {
    let since = this.#snapshot;
    if (!this.#client) {
      since = somewhatBefore(since);
      const settings = { connectionString: this.#url, application_name: 'witness' };
      this.#client = new Client(settings).on('error', () => {});
      await this.#client.connect();
    }
    const askedAtMs = wallMs();
    const [{ snapshot, states }] = (await this.#client.query(READ, [since])).rows;
    const bounds = { afterMs: this.#askedAtMs, byMs: wallMs() };
    this.#snapshot = snapshot;
    this.#askedAtMs = askedAtMs;
    return { states, bounds };
  }

  #record({ states, bounds }) {
    for (const state of states) {
      if (this.#seen.has(idOf(state))) continue;
      this.#seen.set(idOf(state), state);
      this.#recorder.note('state', { ...state, ...bounds });
    }
  }
}

module.exports = { Witness };
