import type { Codec, Decoded, Draft } from '../frames/codec';
import type { Message, Values } from '../frames/profile';
import type { Address } from '../merchants/networks';
import { paymentOf, type Snapshot } from '../model/payment';
import type { Services } from '../services';

/** Drafts are kept in two generations of this many, which is about 15 MB each. */
const DRAFTS_KEPT = 20_000;

interface Kept {
  json: string;
  message: Message | undefined;
  draft: Draft;
}

/** From what a service answered to a frame. */
export class Replies {
  private recent = new Map<string, Kept>();
  private older = new Map<string, Kept>();

  constructor(
    private readonly codec: Codec,
    private readonly services: Pick<Services, 'log' | 'traffic'>,
  ) {}

  /** Without a `responseCode` among the values, it is 0000. */
  ofValues(request: Decoded, values: object): string {
    return this.codec.encodeReply(request, { responseCode: '0000', ...values });
  }

  /**
   * Most polls find what the last one found, so its encoding is kept. This is no cache of
   * payments: a draft is used only for a snapshot that has just been read and is the same text.
   */
  ofSnapshot(request: Decoded, snapshot: Snapshot): string {
    const { transactionNo, orderNo } = request.values;
    const key = (transactionNo ?? orderNo) as string;
    let kept = this.recent.get(key) ?? this.older.get(key);
    if (kept?.json !== snapshot.json || kept.message !== request.message) {
      kept = this.keep(request.message, snapshot, transactionNo ? 'transactionNo' : 'orderNo');
    }
    return this.codec.completeReply(request, kept.draft);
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

  private keep(message: Message | undefined, snapshot: Snapshot, by: 'transactionNo' | 'orderNo') {
    const payment = paymentOf(snapshot);
    const draft = this.codec.draftReply(message, payment as unknown as Values);
    const kept = { json: snapshot.json, message, draft };
    if (this.recent.size >= DRAFTS_KEPT) {
      this.older = this.recent;
      this.recent = new Map();
    }
    // The request's own text is a slice, and would keep all that came with it alive.
    this.recent.set(payment[by], kept);
    return kept;
  }
}
