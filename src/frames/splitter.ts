import type { Profile } from './profile';

const ZERO = 0x30;

/** Finds frames in a stream, however it was split or merged on the way. */
export class Splitter {
  /** Set by a length that is not digits. Nothing after it can be trusted. */
  broken = false;
  private buffered = '';
  private offset = 0;

  constructor(private readonly profile: Profile) {}

  push(bytes: string): void {
    this.buffered = this.buffered.slice(this.offset) + bytes;
    this.offset = 0;
  }

  /** The next whole frame without its length: empty for a keep-alive. */
  next(): string | undefined {
    const { buffered, offset } = this;
    const start = offset + this.profile.lengthDigits;
    let length = 0;
    for (let at = offset; at < start; at++) {
      if (at >= buffered.length) return undefined;
      const digit = buffered.charCodeAt(at) - ZERO;
      if (digit < 0 || digit > 9) {
        this.broken = true;
        return undefined;
      }
      length = length * 10 + digit;
    }
    if (start + length > buffered.length) return undefined;
    this.offset = start + length;
    return buffered.slice(start, this.offset);
  }
}
