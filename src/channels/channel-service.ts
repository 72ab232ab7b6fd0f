import type { Outcome } from '../ledger/channel-events';
import type { Order } from '../ledger/channel-orders';
import type { LedgerClock } from '../ledger/clock';
import type { LockedRow } from '../ledger/payment-reads';
import type { Directory } from '../merchants/directory';
import { isValidAt } from '../merchants/keyring';
import { parse, parseJson } from '../model/fields';
import { Refusal } from '../model/refusal';
import type { Funnel, OpenPayment } from '../payments/funnel';
import type { Log } from '../runtime/log';
import { applyEvent } from './events';
import { type ChannelEvent, channelEvent } from './requests';
import { isSignedBy, type SignedMessage, TOLERANCE_SECONDS } from './signature';
import { postOrder } from './webhook';

/** The gateway's side of its conversation with channels. */
export class ChannelService {
  constructor(
    private readonly directory: Directory,
    private readonly funnel: Funnel,
    private readonly clock: LedgerClock,
    private readonly log: Log,
  ) {}

  async receive(channelId: string, message: SignedMessage, signatures: string) {
    try {
      await this.authenticate(channelId, message, signatures);
      return await this.report(channelId, parse(channelEvent, parseJson(message.body)));
    } catch (error) {
      // It may have been an approval, for which a customer has paid.
      if (error instanceof Refusal && this.directory.channels.has(channelId)) {
        this.log.warn("Refused a channel's event", { channelId, detail: error.message });
      }
      throw error;
    }
  }

  /** For an event whose sender is known. */
  report(channelId: string, event: ChannelEvent) {
    return this.act(
      event.transactionNo,
      (row) => row.channels.includes(channelId),
      (open) => applyEvent(open, channelId, event),
    );
  }

  /** Answers with the outcome, and as much of the payment as a channel may see. */
  async act(
    number: string,
    isVisible: (row: LockedRow) => boolean,
    decide: (open: OpenPayment) => Promise<Outcome>,
  ) {
    const { result, payment } = await this.funnel.change(number, isVisible, decide);
    const { posId, transactionNo, status, amount, currency, expiresAt } = payment;
    // The event is stored, so its outcome must be told even if the name cannot be found.
    if (!this.directory.terminals.has(posId)) await this.directory.catchUp().catch(() => {});
    const merchantName = this.directory.terminals.get(posId)?.merchant.name ?? null;
    return {
      outcome: result,
      payment: { transactionNo, status, amount, currency, expiresAt, merchantName },
    };
  }

  async send(order: Order, signal: AbortSignal): Promise<void> {
    const { directory } = this;
    const isCurrent =
      directory.isFresh(performance.now()) && directory.channels.has(order.channelId);
    if (!isCurrent) await directory.catchUp();
    const url = directory.channels.get(order.channelId)?.notifyUrl;
    if (!url) throw new Error('it has no notifyUrl');
    const secrets = this.secretsOf(order.channelId);
    await postOrder(order, { url, secrets, nowMs: this.clock.nowMs() }, signal);
  }

  /** A disabled channel is still heard: it gets no new payments, but must finish its old ones. */
  private async authenticate(channelId: string, message: SignedMessage, signatures: string) {
    if (!message.id || !signatures || !/^\d+$/.test(message.timestamp)) {
      throw unauthenticated('webhook-id, webhook-timestamp and webhook-signature are required.');
    }
    if (Math.abs(this.clock.nowMs() / 1000 - Number(message.timestamp)) > TOLERANCE_SECONDS) {
      throw unauthenticated('webhook-timestamp is more than five minutes from now.');
    }

    const isGenuine = () =>
      this.secretsOf(channelId).some((secret) => isSignedBy(secret, message, signatures));
    if (this.directory.isFresh(performance.now()) && isGenuine()) return;
    await this.directory.catchUp();
    if (!isGenuine()) throw unauthenticated('webhook-signature does not match.');
  }

  private secretsOf(channelId: string): string[] {
    return (this.directory.channels.get(channelId)?.keys ?? [])
      .filter((key) => isValidAt(key, this.clock.nowMs()))
      .map(({ value }) => value);
  }
}

const unauthenticated = (detail: string) => new Refusal('unauthenticated', detail);
