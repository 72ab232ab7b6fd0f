import type { Server, Socket } from 'node:net';
import { REFUSALS } from '../model/refusal';
import type { Metrics, Reading } from './metrics';

type Protocol = 'http' | 'tcp';

// Every code starts at 0, or Prometheus would miss the first refusals of its kind.
const newFigures = () => ({
  connections: 0,
  refusals: new Map<string, number>(
    Object.values(REFUSALS).map(({ responseCode }) => [responseCode, 0]),
  ),
});

/** What only the adapters see: open connections and refused requests. */
export class Traffic {
  private readonly figures = { http: newFigures(), tcp: newFigures() };

  constructor(metrics: Metrics) {
    const protocols = Object.entries(this.figures);
    metrics.gauge('connections', 'Open connections on the POS ports.', ['protocol'], () =>
      protocols.map(([protocol, { connections }]) => [{ protocol }, connections]),
    );
    metrics.counter('refusals_total', 'Requests refused.', ['protocol', 'code'], () =>
      protocols.flatMap(([protocol, { refusals }]) =>
        [...refusals].map(([code, count]): Reading => [{ protocol, code }, count]),
      ),
    );
  }

  watch(server: Server, protocol: Protocol): void {
    const figures = this.figures[protocol];
    const onClose = () => (figures.connections -= 1);
    server.on('connection', (socket: Socket) => {
      figures.connections += 1;
      socket.once('close', onClose);
    });
  }

  refused(protocol: Protocol, responseCode: string): void {
    const { refusals } = this.figures[protocol];
    refusals.set(responseCode, (refusals.get(responseCode) ?? 0) + 1);
  }
}
