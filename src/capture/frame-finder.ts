import { CONTROL_BYTES } from '../frames/bytes';
import type { Codec } from '../frames/codec';
import { type Direction, hasControlBytes, widthOf } from '../frames/profile';
import { readProxyHeader } from '../frames/proxy-header';
import { type Piece, Splitter } from '../frames/splitter';

export interface Found extends Piece {
  /** The offsets at which a new segment began. */
  cuts: readonly number[];
  /** It began in the segment in which the piece before it ended. */
  joined: boolean;
}

/** `bytes` in the segments that `cuts` mark. */
export function segmentsOf(bytes: string, cuts: readonly number[]): string[] {
  const ends = cuts.filter((cut) => cut < bytes.length);
  return [0, ...ends].map((start, index) => bytes.slice(start, ends[index]));
}

interface Finds {
  found(piece: Found): void;
  /** Bytes that are no whole frame. They are never passed on, since a key in them cannot be masked. */
  skipped(length: number, why: string): void;
  proxied?(address: string | undefined): void;
}

const NO_CUTS: readonly number[] = [];
const CUT_BY_START = 'the capture began inside a frame';
const ONLY_CONTROL = new RegExp(`^[${CONTROL_BYTES.join('')}]*$`);

/**
 * Finds the frames of one direction. Where it cannot know that a frame begins, as after a hole, it
 * goes on only from one that is right in every field.
 */
export class FrameFinder {
  /** Absent while it looks for a place to go on from. */
  private splitter: Splitter | undefined;
  private mayBeProxied: boolean;
  private held = '';
  private cuts = NO_CUTS;
  private joined = false;
  private passedBytes = 0;
  /** Absent after a hole, which has been reported already. */
  private whyLost: string | undefined = CUT_BY_START;

  constructor(
    private readonly codec: Codec,
    private readonly direction: Direction,
    isAtStart: boolean,
    private readonly finds: Finds,
  ) {
    this.mayBeProxied = direction === 'request';
    if (isAtStart) this.splitter = new Splitter(codec.profile);
  }

  get isLost(): boolean {
    return !this.splitter;
  }

  push(bytes: string, joined = false): void {
    let searched = this.held.length;
    if (searched === 0) this.joined = joined;
    else if (this.cuts === NO_CUTS) this.cuts = [searched];
    else (this.cuts as number[]).push(searched);
    this.held += bytes;

    if (this.mayBeProxied) {
      if (!this.passProxyHeader()) return;
      searched = 0;
      bytes = this.held;
    }
    this.splitter?.push(bytes);
    while (this.splitter ?? this.recover(searched)) {
      searched = 0;
      const splitter = this.splitter!;
      for (let piece = splitter.next(); piece; piece = splitter.next()) this.give(piece);
      if (!splitter.broken) return;
      this.splitter = undefined;
      this.whyLost = `they do not fit the profile: ${splitter.broken.replace(/\.$/, '')}`;
    }
  }

  hole(): void {
    this.end(undefined);
    this.mayBeProxied = false;
    this.splitter = this.whyLost = undefined;
  }

  /** `why` explains a frame that was begun and not finished. */
  end(why: string | undefined): void {
    if (this.splitter) this.whyLost = why;
    this.pass(this.held.length);
    this.reportPassed();
  }

  private passProxyHeader(): boolean {
    const header = readProxyHeader(this.held);
    if (header === 'incomplete') return false;
    this.mayBeProxied = false;
    if (header === 'invalid') return true;
    this.drop(header.length);
    this.joined = false;
    this.splitter ??= new Splitter(this.codec.profile);
    this.finds.proxied?.(header.address);
    return true;
  }

  private give({ kind, bytes }: Piece): void {
    const { joined } = this;
    const cuts = this.cuts === NO_CUTS ? NO_CUTS : this.cuts.filter((cut) => cut < bytes.length);
    this.drop(bytes.length);
    this.finds.found({ kind, bytes, cuts, joined });
  }

  /** Frames that end within the `searched` bytes have been tried before. */
  private recover(searched: number): boolean {
    const { codec, held } = this;
    const longest = longestFrameOf(codec);
    for (let at = 0; at < held.length; at++) {
      const size = codec.envelope.measure(held, at);
      if (typeof size !== 'number' || size <= codec.envelope.overhead) continue;
      if (size > longest || at + size <= searched) continue;
      const frame = held.slice(at, at + size);
      if (!codec.envelope.isIntact(frame) || !this.isSound(frame)) continue;
      this.pass(at);
      this.reportPassed();
      this.splitter = new Splitter(codec.profile);
      this.splitter.push(this.held);
      return true;
    }
    this.pass(Math.max(0, held.length - longest));
    return false;
  }

  private isSound(frame: string): boolean {
    if (this.direction === 'request') return !this.codec.decodeRequest(frame).problem;
    return this.codec.recogniseReply(frame) !== undefined;
  }

  private pass(length: number): void {
    const isHarmless =
      hasControlBytes(this.codec.profile.conversation) &&
      ONLY_CONTROL.test(this.held.slice(0, length));
    if (!isHarmless) this.passedBytes += length;
    this.drop(length);
  }

  private reportPassed(): void {
    if (this.passedBytes > 0 && this.whyLost) this.finds.skipped(this.passedBytes, this.whyLost);
    this.passedBytes = 0;
  }

  private drop(length: number): void {
    if (length === 0) return;
    this.held = this.held.slice(length);
    this.joined = !this.cuts.includes(length);
    if (this.cuts === NO_CUTS) return;
    const later = this.cuts.filter((cut) => cut > length).map((cut) => cut - length);
    this.cuts = later.length > 0 ? later : NO_CUTS;
  }
}

const longestFrames = new WeakMap<Codec, number>();

function longestFrameOf(codec: Codec): number {
  if (!longestFrames.has(codec)) {
    const widths = [...codec.profile.messages.values()].flatMap(({ request, reply }) => [
      widthOf(request),
      widthOf(reply),
    ]);
    longestFrames.set(codec, codec.envelope.overhead + Math.max(...widths));
  }
  return longestFrames.get(codec)!;
}
