import { showBytes } from '../frames/bytes';
import type { Codec, Decoded } from '../frames/codec';
import { frameAsJson } from '../frames/describe';
import { maskKeys } from '../frames/mask';
import type { Direction } from '../frames/profile';
import type { Log } from '../runtime/log';

/** Logs the frames of the terminals whose `trace` is on, with keys masked. */
export class Trace {
  constructor(
    private readonly codec: Codec,
    private readonly posIds: ReadonlySet<string>,
    private readonly log: Log,
  ) {}

  covers(request: Decoded): boolean {
    return this.posIds.size > 0 && this.posIds.has(request.values.posId as string);
  }

  request({ frame, values, problem }: Decoded): void {
    const masked = this.codec.decodeRequest(maskKeys(this.codec, frame));
    this.log.info('Frame', { posId: values.posId, ...frameAsJson(this.codec, masked), problem });
  }

  reply(request: Decoded, frame: string): void {
    const masked = this.codec.decodeReply(maskKeys(this.codec, frame), request);
    this.log.info('Frame', { posId: request.values.posId, ...frameAsJson(this.codec, masked) });
  }

  /** `request` is the latest on that connection. */
  control(request: Decoded, direction: Direction, byte: string): void {
    this.log.info('Frame', { posId: request.values.posId, direction, control: showBytes(byte) });
  }
}
