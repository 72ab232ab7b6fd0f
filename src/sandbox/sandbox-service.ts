import { z } from 'zod';
import type { ChannelService } from '../channels/channel-service';
import { applyEvent } from '../channels/events';
import { channelEvent } from '../channels/requests';
import type { Order } from '../ledger/channel-orders';
import type { Session } from '../ledger/pool';
import { readWalletTasks } from '../ledger/sandbox';
import type { Access } from '../merchants/access';
import { SANDBOX_CHANNELS } from '../model/directory';
import { parse, parseTransactionNo } from '../model/fields';
import { Refusal } from '../model/refusal';
import type { OpenPayment } from '../payments/funnel';

export const WALLET_INTERVAL_MS = 250;
const WALLET_DELAY_SECONDS = 3;
const BATCH_SIZE = 100;

export const played = z.looseObject({
  channelId: z.enum(SANDBOX_CHANNELS, 'must be sandbox or manual').optional(),
});

/** The channels `sandbox` and `manual`, which exist only in sandbox mode. */
export class SandboxService {
  constructor(
    private readonly session: Session,
    private readonly access: Access,
    private readonly channels: ChannelService,
  ) {}

  /** The `sandbox` channel's scenarios. They work from the ledger, so a restart forgets none. */
  async playScenarios(): Promise<boolean> {
    const tasks = await readWalletTasks(this.session, WALLET_DELAY_SECONDS, BATCH_SIZE);
    for (const task of tasks) await this.channels.report('sandbox', channelEvent.parse(task));
    return tasks.length === BATCH_SIZE;
  }

  /** `sandbox` carries an order out, `manual` only accepts it, and others are posted as ever. */
  async send(order: Order, signal: AbortSignal): Promise<void> {
    const { channelId, transactionNo, approvalNo, refundNo } = order;
    if (!SANDBOX_CHANNELS.includes(channelId)) return this.channels.send(order, signal);
    if (channelId === 'manual') return;
    await this.channels.report(
      channelId,
      refundNo === null
        ? { type: 'reversed', transactionNo, approvalNo }
        : { type: 'refunded', transactionNo, refundNo },
    );
  }

  /** A test plays the wallet, with the key of the payment's terminal or merchant. */
  async playEvent(key: string, number: unknown, body: unknown) {
    const { merchant, terminal } = await this.access.identify(key);
    const transactionNo = parseTransactionNo(number);
    const { channelId, ...fields } = parse(played, body);
    const event =
      fields.type === 'expired' ? undefined : parse(channelEvent, { ...fields, transactionNo });

    return this.channels.act(
      transactionNo,
      (row) => (terminal ? row.posId === terminal.posId : row.merchantId === merchant.merchantId),
      async (open) => {
        if (event) return applyEvent(open, channelToPlay(open, channelId), event);
        return (await open.move('expire')) ? 'applied' : 'ignored';
      },
    );
  }
}

/** Unless told: the one that approved the payment, or else the first that it lists. */
function channelToPlay({ row, payment }: OpenPayment, wanted: string | undefined): string {
  const playable = SANDBOX_CHANNELS.filter((channelId) => row.channels.includes(channelId));
  const channelId = wanted ?? playable.find((id) => id === payment.channel) ?? playable[0];
  if (channelId && playable.includes(channelId)) return channelId;
  const names = wanted ?? SANDBOX_CHANNELS.join(' or ');
  throw new Refusal('noPayment', `The payment's merchant did not list the channel ${names}.`);
}
