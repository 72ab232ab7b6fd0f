import type { Codec, Decoded } from '../frames/codec';
import type { Values } from '../frames/profile';
import type { Address } from '../merchants/networks';
import { paymentOf, type Snapshot } from '../model/payment';
import type { Services } from '../services';

/** From what a service answered to a frame. */
export class Replies {
  constructor(
    private readonly codec: Codec,
    private readonly services: Pick<Services, 'log' | 'traffic'>,
  ) {}

  /** Without a `responseCode` among the values, it is 0000. */
  ofValues(request: Decoded, values: object): string {
    return this.codec.encodeReply(request, { responseCode: '0000', ...values });
  }

  ofSnapshot(request: Decoded, snapshot: Snapshot): string {
    return this.codec.encodeReply(request, paymentOf(snapshot) as unknown as Values);
  }

  ofFailure(request: Decoded, error: unknown, address: Address | undefined): string {
    const { log, traffic } = this.services;
    // A frame has no room for a request id, but its reply echoes these.
    const { posId, seq } = request.values;
    const { kind, message, responseCode, payment } = log.refusalFor(error, { posId, seq });
    traffic.refused('tcp', responseCode);
    if (kind === 'malformed') {
      // A frame has no room for the reason. A misplaced key could be in any field, so none is shown.
      const { operation } = request.message ?? {};
      const fields = { detail: message, operation, address: address?.toString() };
      log.warn('Refused a malformed frame', fields);
    }
    try {
      return this.codec.encodeReply(request, { ...payment, responseCode });
    } catch {
      // The payment does not fit a field that the profile calls narrow.
      return this.codec.encodeReply(request, { responseCode });
    }
  }
}
