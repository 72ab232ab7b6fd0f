// The filters of `inspect`.
import type { Decoded } from '../frames/codec';
import type { Value } from '../frames/profile';
import type { FrameEvent } from './events';

export interface Filters {
  terminal?: string[];
  /** Transaction or order numbers. */
  payment?: string[];
  /** The profile's types, or our operations. */
  type?: string[];
}

/** A request and its reply are chosen together, since one of them may not name the payment. */
export class Chooser {
  private readonly payments: Set<Value> | undefined;
  private readonly types: Set<Value> | undefined;
  private readonly chosen = new WeakSet<FrameEvent>();

  constructor(private readonly filters: Filters) {
    this.payments = filters.payment && new Set(filters.payment);
    this.types = filters.type && new Set(filters.type.map((type) => type.toLowerCase()));
  }

  choose(frame: FrameEvent): FrameEvent[] {
    const { request, decoded } = frame;
    const followsRequest = request !== undefined && this.chosen.has(request);
    if (!decoded || !(followsRequest || this.matches(decoded))) return [];
    this.chosen.add(frame);
    if (decoded.values.transactionNo) this.payments?.add(decoded.values.transactionNo);
    return request && !followsRequest ? [request, frame] : [frame];
  }

  private matches({ values, type, message }: Decoded): boolean {
    const { payments, types, filters } = this;
    return (
      (!filters.terminal || filters.terminal.includes(values.posId as string)) &&
      (!payments || payments.has(values.transactionNo) || payments.has(values.orderNo)) &&
      (!types || [type, message?.operation].some((name) => name && types.has(name.toLowerCase())))
    );
  }
}
