import type { Metrics } from '../runtime/metrics';

export interface TcpLimits {
  maxConnections: number;
  /** Of connections that have not yet spoken for a terminal. */
  maxStrangers: number;
  frameSeconds: number;
  idleSeconds: number;
}

const CLOSE_REASONS = [
  'full',
  'crowdedOut',
  'idle',
  'slowFrame',
  'malformed',
  'damaged',
  'unacknowledged',
  'proxyHeader',
  'tls',
] as const;

export type CloseReason = (typeof CLOSE_REASONS)[number];

export interface Member {
  everySecond(): void;
  /** Closes at once. */
  evict(reason: CloseReason): void;
  /** Closes once all is answered. */
  finish(): void;
}

/** The share of the open-file limit that is left for HTTP, PostgreSQL and Redis. */
const FILES_KEPT_FREE = 0.1;

function openFileLimit(): number {
  // Or the report would look up the name of each socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const report = process.report.getReport() as { userLimits?: { open_files: { soft: unknown } } };
  return Number(report.userLimits?.open_files.soft) || Infinity;
}

/** The connections of all TCP listeners. One sweep keeps time for them, so none needs a timer. */
export class Roster {
  readonly limits: TcpLimits;
  /** Oldest first. */
  private readonly strangers = new Set<Member>();
  private readonly known = new Set<Member>();
  private readonly closed = new Map(CLOSE_REASONS.map((reason) => [reason, 0]));
  private onEmpty: (() => void) | undefined;
  private readonly sweep = setInterval(() => this.each((one) => one.everySecond()), 1000).unref();

  constructor(wanted: TcpLimits, metrics: Metrics) {
    const files = Math.floor(openFileLimit() * (1 - FILES_KEPT_FREE));
    const maxConnections = Math.min(wanted.maxConnections, files);
    this.limits = { ...wanted, maxConnections };
    metrics.gauge('tcp_connections', 'Open TCP connections.', ['state'], () => [
      [{ state: 'stranger' }, this.strangers.size],
      [{ state: 'known' }, this.known.size],
    ]);
    metrics.gauge('tcp_connections_max', 'The most TCP connections.', [], () => maxConnections);
    metrics.counter('tcp_closed_total', 'TCP connections closed for cause.', ['reason'], () =>
      [...this.closed].map(([reason, count]) => [{ reason }, count]),
    );
  }

  get size(): number {
    return this.strangers.size + this.known.size;
  }

  /** The oldest stranger makes way, so that silent connections cannot keep a terminal out. */
  makeRoom(): boolean {
    const { strangers, limits } = this;
    const isFull = this.size >= limits.maxConnections;
    if (!isFull && strangers.size < limits.maxStrangers) return true;
    const [oldest] = strangers;
    if (!oldest) return false;
    strangers.delete(oldest);
    oldest.evict('crowdedOut');
    return true;
  }

  add(member: Member): void {
    this.strangers.add(member);
  }

  recognise(member: Member): void {
    if (this.strangers.delete(member)) this.known.add(member);
  }

  remove(member: Member): void {
    if (!this.known.delete(member)) this.strangers.delete(member);
    if (this.size === 0) this.onEmpty?.();
  }

  count(reason: CloseReason): void {
    this.closed.set(reason, this.closed.get(reason)! + 1);
  }

  /** Resolves when every request that had arrived is answered, and its connection closed. */
  async close(): Promise<void> {
    this.each((member) => member.finish());
    if (this.size > 0) await new Promise<void>((resolve) => (this.onEmpty = resolve));
    clearInterval(this.sweep);
  }

  private each(visit: (member: Member) => void): void {
    this.strangers.forEach(visit);
    this.known.forEach(visit);
  }
}
