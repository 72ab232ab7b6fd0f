import type { LedgerClock } from '../ledger/clock';
import type { Directory } from '../merchants/directory';
import { parse } from '../model/fields';
import { Refusal } from '../model/refusal';
import type { Funnel } from '../payments/funnel';
import { applyEvent } from './events';
import { type ChannelEvent, channelEvent } from './requests';
import { isSignedBy, type SignedMessage, TOLERANCE_SECONDS } from './signature';

/** What channels tell the gateway. */
export class ChannelService {
  constructor(
    private readonly directory: Directory,
    private readonly funnel: Funnel,
    private readonly clock: LedgerClock,
  ) {}

  async receive(channelId: string, message: SignedMessage, signatures: string) {
    await this.authenticate(channelId, message, signatures);
    return this.report(channelId, parse(channelEvent, parseJson(message.body)));
  }

  /** For an event whose sender is known. */
  async report(channelId: string, event: ChannelEvent) {
    const { result, payment } = await this.funnel.change(
      event.transactionNo,
      (row) => row.channels.includes(channelId),
      async (open) => {
        const outcome = await applyEvent(open, channelId, event);
        return { outcome, merchantId: open.row.merchantId };
      },
    );
    if (!this.directory.merchants.has(result.merchantId)) await this.directory.catchUp();
    const merchantName = this.directory.merchants.get(result.merchantId)?.name;
    const { transactionNo, status, amount, currency, expiresAt } = payment;
    return {
      outcome: result.outcome,
      payment: { transactionNo, status, amount, currency, expiresAt, merchantName },
    };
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
      this.directory.channels.get(channelId)?.keys.some(({ value, untilMs }) => {
        const current = untilMs === null || untilMs > this.clock.nowMs();
        return current && isSignedBy(value, message, signatures);
      });
    if (this.directory.isFresh(performance.now()) && isGenuine()) return;
    await this.directory.catchUp();
    if (!isGenuine()) throw unauthenticated('webhook-signature does not match.');
  }
}

const unauthenticated = (detail: string) => new Refusal('unauthenticated', detail);

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new Refusal('malformed', 'body is not valid JSON.');
  }
}
