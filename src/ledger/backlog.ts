import type { Metrics } from '../runtime/metrics';
import type { Session } from './pool';

export const BACKLOG_INTERVAL_MS = 5000;

interface Figures {
  open: number;
  oldestSeconds: number;
  attention: number;
}

/** What channels and administrators have yet to do, in the whole installation. */
export class Backlog {
  private figures: Figures | undefined;

  constructor(
    private readonly session: Session,
    private readonly overdueSeconds: number,
    metrics: Metrics,
  ) {
    const gauge = (name: string, help: string, figure: keyof Figures) =>
      metrics.gauge(name, help, [], () => this.figures?.[figure] ?? []);
    gauge('open_orders', 'Reversals and refunds with no result yet.', 'open');
    gauge('oldest_open_order_age_seconds', 'Age of the oldest open order.', 'oldestSeconds');
    gauge('attention_items', 'Overdue orders and unresolved contradictions.', 'attention');
  }

  async read(): Promise<void> {
    try {
      [this.figures] = await this.session.query<Figures>(
        `SELECT count(*) AS open,
                coalesce(date_part('epoch', now() - min(created_at)), 0) AS "oldestSeconds",
                count(*) FILTER (WHERE created_at <= now() - make_interval(secs => :overdue))
                  + (SELECT count(*) FROM contradictions
                     WHERE NOT EXISTS (SELECT FROM resolutions WHERE attention_id = id)) AS attention
         FROM channel_orders WHERE state = 'PENDING'`,
        { overdue: this.overdueSeconds },
      );
    } catch (error) {
      // An old figure would pass for a present one.
      this.figures = undefined;
      throw error;
    }
  }
}
