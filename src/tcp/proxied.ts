import type { Socket } from 'node:net';
import { readProxyHeader } from '../frames/proxy-header';
import type { Log } from '../runtime/log';
import type { CloseReason, Member, Roster } from './roster';

/** A connection from a trusted proxy, until its header has said whom it is from. */
export class Proxied implements Member {
  private received = '';
  private waitedSeconds = 0;

  constructor(
    private readonly socket: Socket,
    private readonly roster: Roster,
    private readonly log: Log,
    /** The socket's next byte is then the first after the header. */
    private readonly onHeader: (address: string | undefined) => void,
  ) {
    roster.add(this);
    socket.on('readable', this.read).on('end', this.finish).on('close', this.leave);
  }

  everySecond(): void {
    if (++this.waitedSeconds > this.roster.limits.frameSeconds) this.evict('proxyHeader');
  }

  evict(reason: CloseReason): void {
    this.roster.count(reason);
    this.socket.destroy();
  }

  readonly finish = () => void this.socket.destroy();

  private readonly leave = () => this.roster.remove(this);

  private readonly read = () => {
    const { socket } = this;
    this.received += (socket.read() as Buffer | null)?.toString('latin1') ?? '';
    const header = readProxyHeader(this.received);
    if (header === 'incomplete') return;
    socket.off('readable', this.read);
    if (header === 'invalid') {
      const fields = { address: socket.remoteAddress };
      this.log.warn('Closed a connection from a trusted proxy that had no PROXY header', fields);
      return this.evict('proxyHeader');
    }
    this.leave();
    socket.off('end', this.finish).off('close', this.leave);
    socket.unshift(Buffer.from(this.received.slice(header.length), 'latin1'));
    this.onHeader(header.address);
  };
}
