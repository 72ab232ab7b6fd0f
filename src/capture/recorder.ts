import { writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { Codec } from '../frames/codec';
import { maskKeys } from '../frames/mask';
import type { Direction } from '../frames/profile';
import { countOf } from './count-of';
import { describeEndpoint } from './flows';
import { type Found, FrameFinder, segmentsOf } from './frame-finder';
import { headingOf, lineOf, quote } from './recording';

const ARROWS = { request: '>', reply: '<' };

const peerOf = ({ remoteAddress = '', remotePort = 0 }: Socket) =>
  describeEndpoint({ address: remoteAddress, port: remotePort });

/** Writes whole frames only: a key cannot be masked until the frame around it is known. */
export class Recorder {
  frames = 0;
  connections = 0;
  /** The file could not be written to its end. */
  hasFailed = false;
  private readonly warnings = new Set<string>();
  private readonly open = new Set<(why: string) => void>();

  constructor(
    private readonly file: number,
    private readonly codec: Codec,
    profileName: string,
    private readonly warn: (text: string) => void,
  ) {
    writeFileSync(file, headingOf(profileName));
  }

  /** Only listens. Passing the bytes on is the caller's business. */
  watch(terminal: Socket, gateway: Socket, gatewayAddress: string): void {
    const terminalAddress = peerOf(terminal);
    let number: number | undefined;
    const writeEvent = (event: string) => {
      // A health check, which connects and says nothing, leaves no trace.
      if (number === undefined) {
        number = this.connections++;
        this.write(lineOf(Date.now(), number, `open ${terminalAddress} ${gatewayAddress}`));
      }
      this.write(lineOf(Date.now(), number, event));
    };
    const listen = (socket: Socket, direction: Direction) => {
      const finder = new FrameFinder(this.codec, direction, true, {
        found: (piece) => writeEvent(this.describe(direction, piece)),
        skipped: (length, why) => this.leaveOut(direction, length, why),
      });
      socket.on('data', (bytes: Buffer) => {
        if (!this.open.has(end)) return;
        const wasLost = finder.isLost;
        finder.push(bytes.toString('latin1'));
        if (finder.isLost && !wasLost) this.warnOnce(`A ${direction} does not fit --profile.`);
      });
      return finder;
    };
    const finders = [listen(terminal, 'request'), listen(gateway, 'reply')];
    const end = (why: string) => {
      if (!this.open.delete(end)) return;
      for (const finder of finders) finder.end(why);
      if (number !== undefined) writeEvent('close');
    };
    this.open.add(end);
    terminal.on('close', () => end('the connection closed inside a frame'));
  }

  end(): void {
    for (const end of this.open) end('the recording ended inside a frame');
  }

  private describe(direction: Direction, { kind, bytes, cuts, joined }: Found): string {
    if (kind !== 'control') this.frames += 1;
    const masked = kind === 'control' ? bytes : maskKeys(this.codec, bytes);
    const parts = segmentsOf(masked, cuts).map(quote);
    return `${ARROWS[direction]}${joined ? '+' : ''} ${parts.join(' ')}`;
  }

  private leaveOut(direction: Direction, length: number, why: string): void {
    this.write(`# ${countOf(length, 'byte')} of a ${direction} left out, as ${why}.\n`);
    this.warnOnce(`Bytes of a ${direction} were passed on but not recorded, as ${why}.`);
  }

  private warnOnce(text: string): void {
    if (!this.warnings.has(text)) this.warn(text);
    this.warnings.add(text);
  }

  /** At once, so that a crash loses nothing. A full disk must not stop the shop's payments. */
  private write(line: string): void {
    if (this.hasFailed) return;
    try {
      writeFileSync(this.file, line);
    } catch (error) {
      this.hasFailed = true;
      this.warn(`The recording stops here, but traffic is still passed on: ${String(error)}`);
    }
  }
}
