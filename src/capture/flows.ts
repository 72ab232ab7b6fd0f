// What every format is read into: connections, each with two streams of bytes.
// Bytes are latin1 strings, as in the codec.

/** A capture that cannot be read any further. The message says where and why. */
export class CaptureError extends Error {}

export type Side = 0 | 1;
export const otherSide = (side: Side) => (1 - side) as Side;

export interface Endpoint {
  address: string;
  port: number;
}

export interface Flow {
  /** Some text exports leave them out. */
  ends: [Endpoint, Endpoint] | undefined;
  /** The side that opened the connection, if the capture shows that. */
  opener: Side | undefined;
  /** The file itself says that the opener is a terminal. */
  recorded?: boolean;
}

export interface Piece {
  side: Side;
  bytes: string;
  atMs: number | null;
  /** It travelled in one segment with the piece before it. */
  joined?: boolean;
}

export interface Gap {
  side: Side;
  length: number;
  /** Such as "before packet 12". */
  where: string;
  why: string;
}

export interface FlowSink {
  /** Set once the flow is known to be of no interest, which spares the work of putting it in order. */
  ignored?: boolean;
  data(piece: Piece): void;
  gap(gap: Gap): void;
  /** `closed` is false if the capture ended first. */
  end(closed: boolean): void;
}

export interface CaptureSink {
  open(flow: Flow): FlowSink;
  /** Something that the user should know, and that loses no bytes inside a connection. */
  note(text: string): void;
  /** A recording names its profile before its first connection. */
  useProfile(name: string): void;
}

export interface Reader {
  push(chunk: Buffer): void;
  end(): void;
  /** After an error: passes on what was read before it. */
  abandon(): void;
}

export function describeEndpoint({ address, port }: Endpoint): string {
  return address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
}

export function parseEndpoint(text: string): Endpoint | undefined {
  const [, address, port] = /^\[?([\w.:-]{1,253})\]?:(\d{1,5})$/.exec(text) ?? [];
  return address ? { address, port: Number(port) } : undefined;
}

const YEAR_10000_MS = 253_402_300_800_000;

/** To the microsecond, which is as fine as a double holds today's date. */
export function timeOf(seconds: number, fraction = 0): number | null {
  const atMs = seconds * 1000 + Math.round(fraction * 1e6) / 1000;
  return atMs >= 0 && atMs < YEAR_10000_MS ? atMs : null;
}
