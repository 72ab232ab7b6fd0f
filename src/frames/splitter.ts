import { CONTROL_BYTES } from './bytes';
import { type Envelope, envelopeOf } from './envelope';
import { hasControlBytes, type Profile } from './profile';

export interface Piece {
  /** A `damaged` frame has the wrong checksum; a `keepAlive` is an empty one. */
  kind: 'frame' | 'damaged' | 'control' | 'keepAlive';
  bytes: string;
}

/** Finds the pieces of a stream in either direction, however it was split or merged on the way. */
export class Splitter {
  /** Why no frame can begin here. Nothing after that can be trusted. */
  broken: string | undefined;
  private readonly envelope: Envelope;
  private readonly controlBytes: boolean;
  private buffered = '';
  private offset = 0;

  constructor(profile: Profile) {
    this.envelope = envelopeOf(profile.envelope);
    this.controlBytes = hasControlBytes(profile.conversation);
  }

  /** How many bytes `next` has not given out. */
  get pending(): number {
    return this.buffered.length - this.offset;
  }

  push(bytes: string): void {
    if (this.broken) return;
    this.buffered = this.buffered === '' ? bytes : this.buffered.slice(this.offset) + bytes;
    this.offset = 0;
  }

  next(): Piece | undefined {
    const { buffered, offset, envelope } = this;
    if (buffered === '' || this.broken) return undefined;
    if (this.controlBytes && CONTROL_BYTES.includes(buffered[offset]!)) {
      return { kind: 'control', bytes: this.take(1) };
    }
    const size = envelope.measure(buffered, offset);
    if (typeof size === 'string') this.broken = size;
    if (typeof size === 'string' || size === 0) return undefined;
    const bytes = this.take(size);
    if (!envelope.isIntact(bytes)) return { kind: 'damaged', bytes };
    return { kind: size === envelope.overhead ? 'keepAlive' : 'frame', bytes };
  }

  private take(size: number): string {
    const bytes = this.buffered.slice(this.offset, (this.offset += size));
    if (this.offset === this.buffered.length) {
      this.buffered = '';
      this.offset = 0;
    }
    return bytes;
  }
}
