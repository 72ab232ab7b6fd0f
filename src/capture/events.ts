// What a capture is read into. No event holds a key: frames are masked before they are decoded.
import type { Decoded } from '../frames/codec';
import type { Direction } from '../frames/profile';
import { describeEndpoint, type Endpoint } from './flows';
import type { Found } from './frame-finder';

export interface Connection {
  /** From 0, in the order of their first bytes. */
  number: number;
  terminal: Endpoint | undefined;
  gateway: Endpoint | undefined;
  /** The address in its PROXY header. */
  proxiedFor: string | undefined;
}

interface Event {
  connection: Connection;
  direction: Direction;
  atMs: number | null;
}

export interface FrameEvent extends Event, Found {
  /** Among the frames of its connection, in both directions, from 0. Control bytes have none. */
  index: number;
  /** Absent for a control byte or a keep-alive. */
  decoded: Decoded | undefined;
  /** The request that a reply answers. */
  request: FrameEvent | undefined;
  /** The reply does not echo that request, and may answer one from before the capture instead. */
  isDoubtful: boolean;
}

/** `hole`: bytes that were sent and not captured. `skipped`: bytes that are no whole frame. */
export interface LossEvent extends Event {
  kind: 'hole' | 'skipped';
  text: string;
}

export type CaptureEvent = FrameEvent | LossEvent;

export const isLoss = (event: CaptureEvent): event is LossEvent => 'text' in event;

export const describeLoss = ({ connection, direction, text }: LossEvent) =>
  `Connection ${connection.number}, from the ${direction === 'request' ? 'terminal' : 'gateway'}: ${text}`;

export function describeEnds({ terminal, gateway, proxiedFor }: Connection): string {
  if (!terminal || !gateway) return '';
  const behind = proxiedFor ? `, a proxy for ${proxiedFor},` : '';
  return `${describeEndpoint(terminal)}${behind} to ${describeEndpoint(gateway)}`;
}
