import { findStale, type ServedSample } from '../ledger/audit';
import type { LedgerClock } from '../ledger/clock';
import type { Session } from '../ledger/pool';
import type { PaymentKey, Snapshot } from '../model/payment';
import type { Log } from '../runtime/log';
import type { Metrics } from '../runtime/metrics';

export const AUDIT_INTERVAL_MS = 1000;
const PROMISED_MS = 1000;
const SAMPLE_GAP_MS = 20;
const MAX_SAMPLES = 200;

/** Compares a sample of the cache's answers with the ledger, as evidence of the one-second promise. */
export class Auditor {
  private samples: ServedSample[] = [];
  private sampledAtMs = -Infinity;
  private audited = 0;
  private stale = 0;

  constructor(
    private readonly session: Session,
    private readonly clock: LedgerClock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    metrics.counter('audited_answers_total', 'Cache answers checked.', [], () => this.audited);
    metrics.counter(
      'stale_answers_total',
      'Checked answers that were over a second out of date.',
      [],
      () => this.stale,
    );
  }

  /** Offers a batch that Redis was asked for at `askedAtMs`, by the monotonic clock. */
  offer(asked: PaymentKey[], served: (Snapshot | undefined)[], askedAtMs: number): void {
    if (askedAtMs - this.sampledAtMs < SAMPLE_GAP_MS || this.samples.length >= MAX_SAMPLES) return;
    const index = Math.floor(Math.random() * asked.length);
    const version = served[index]?.version;
    const reading = this.clock.readingBefore(askedAtMs - PROMISED_MS);
    if (version === undefined || !reading) return;
    this.sampledAtMs = askedAtMs;
    const { epoch, pgSnapshot } = reading;
    this.samples.push({ transactionNo: asked[index]!.transactionNo, version, epoch, pgSnapshot });
  }

  /** Samples outlast a failed audit, since those taken during an incident matter most. */
  async audit(): Promise<void> {
    // An answer from before a restart or a restore can no longer be judged.
    this.samples = this.samples.filter(({ epoch }) => epoch === this.clock.epoch);
    const samples = [...this.samples];
    if (samples.length === 0) return;
    const stale = await findStale(this.session, samples);
    this.samples.splice(0, samples.length);
    this.audited += samples.length;
    this.stale += stale.length;
    for (const answer of stale) this.log.error('An answer was over a second out of date', answer);
  }
}
