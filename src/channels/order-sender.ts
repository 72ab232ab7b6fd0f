import { setTimeout as sleep } from 'node:timers/promises';
import type { Order } from '../ledger/channel-orders';
import {
  type ClaimedOrder,
  claimOrders,
  noteAccepted,
  noteFailed,
  renewLeases,
} from '../ledger/order-delivery';
import type { Session } from '../ledger/pool';
import { reasonOf } from '../runtime/failure';
import type { Log } from '../runtime/log';

export const ORDER_INTERVAL_MS = 500;
/** For each channel, so that a slow one takes nothing from the others. */
const MAX_IN_FLIGHT = 32;
const ANSWER_TIMEOUT_MS = 15_000;
const MAX_RETRY_SECONDS = 120;
const STOP_GRACE_MS = 1000;

/** Resolves once the channel has accepted the order. */
export type Deliver = (order: Order, signal: AbortSignal) => Promise<void>;

interface Sending {
  order: ClaimedOrder;
  aborter: AbortController;
  done: Promise<void>;
}

/** Takes orders to their channels until they are accepted. Any number of nodes may run it. */
export class OrderSender {
  private readonly inFlight = new Set<Sending>();

  constructor(
    private readonly session: Session,
    private readonly deliver: Deliver,
    private readonly log: Log,
  ) {}

  /** True if there may be more to claim. */
  async pass(): Promise<boolean> {
    const held = [...this.inFlight].map(({ order }) => order);
    const ids = held.map((order) => order.id);
    if (ids.length > 0) await renewLeases(this.session, ids);

    // A plain object would find a channel named "constructor" on its prototype.
    const busy = Object.create(null) as Record<string, number>;
    for (const { channelId } of held) busy[channelId] = (busy[channelId] ?? 0) + 1;
    const claimed = await claimOrders(this.session, MAX_IN_FLIGHT, busy);

    const started = claimed.map((order) => this.start(order));
    await Promise.race([Promise.all(started), sleep(ORDER_INTERVAL_MS / 5)]);
    return claimed.length > 0;
  }

  /** What is not answered in a moment is handed back, for another node to send. */
  async stop(): Promise<void> {
    const allDone = Promise.all([...this.inFlight].map(({ done }) => done));
    await Promise.race([allDone, sleep(STOP_GRACE_MS, null, { ref: false })]);
    for (const { aborter } of this.inFlight) aborter.abort('the node stopped');
    await allDone;
  }

  private start(order: ClaimedOrder): Promise<void> {
    const aborter = new AbortController();
    const timer = setTimeout(() => aborter.abort('no answer in time'), ANSWER_TIMEOUT_MS);
    const done = this.send(order, aborter.signal)
      // If the ledger cannot be told, the lease runs out and the order is sent again.
      .catch(() => {})
      .finally(() => {
        clearTimeout(timer);
        this.inFlight.delete(sending);
      });
    const sending = { order, aborter, done };
    this.inFlight.add(sending);
    return done;
  }

  private async send(order: ClaimedOrder, signal: AbortSignal): Promise<void> {
    try {
      await this.deliver(order, signal);
    } catch (error) {
      const cause = reasonOf(signal.aborted ? signal.reason : error);
      const { channelId, transactionNo, attempts } = order;
      this.log.warn('A channel did not accept an order', {
        channelId,
        transactionNo,
        attempts,
        cause,
      });
      const retrySeconds = Math.min(2 ** (attempts - 1), MAX_RETRY_SECONDS);
      return noteFailed(this.session, order, cause, retrySeconds * (0.8 + Math.random() * 0.2));
    }
    await noteAccepted(this.session, order.id);
  }
}
