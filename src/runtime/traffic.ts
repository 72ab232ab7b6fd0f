import type { Server, Socket } from 'node:net';
import { REFUSALS } from '../model/refusal';
import type { Metrics, Reading } from './metrics';

// Every code starts at 0, or Prometheus would miss the first refusals of its kind.
const noRefusals = () =>
  new Map<string, number>(Object.values(REFUSALS).map(({ responseCode }) => [responseCode, 0]));

/** What only the adapters see: open connections and refused requests. */
export class Traffic {
  private readonly refusals = { http: noRefusals(), tcp: noRefusals() };

  constructor(private readonly metrics: Metrics) {
    metrics.counter('refusals_total', 'Requests refused.', ['protocol', 'code'], () =>
      Object.entries(this.refusals).flatMap(([protocol, refusals]) =>
        [...refusals].map(([code, count]): Reading => [{ protocol, code }, count]),
      ),
    );
  }

  watchConnections(http: Server, tcp: { size: number }): void {
    let httpCount = 0;
    const onClose = () => (httpCount -= 1);
    http.on('connection', (socket: Socket) => {
      httpCount += 1;
      socket.once('close', onClose);
    });
    this.metrics.gauge('connections', 'Open connections on the POS ports.', ['protocol'], () => [
      [{ protocol: 'http' }, httpCount],
      [{ protocol: 'tcp' }, tcp.size],
    ]);
  }

  refused(protocol: 'http' | 'tcp', responseCode: string): void {
    const refusals = this.refusals[protocol];
    refusals.set(responseCode, (refusals.get(responseCode) ?? 0) + 1);
  }
}
