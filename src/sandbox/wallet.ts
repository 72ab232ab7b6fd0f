import type { ChannelService } from '../channels/channel-service';
import type { Session } from '../ledger/pool';
import { readWaitingForWallet } from '../ledger/sandbox';

export const WALLET_INTERVAL_MS = 250;
const DELAY_SECONDS = 3;
const BATCH_SIZE = 100;

/** The `sandbox` channel. It works from the ledger alone, so a restart forgets no payment. */
export async function playWallet(session: Session, channels: ChannelService): Promise<boolean> {
  const waiting = await readWaitingForWallet(session, DELAY_SECONDS, BATCH_SIZE);
  for (const { transactionNo, amount } of waiting) {
    // The same number on every node, so that two of them approving make a repeat.
    const approvalNo = transactionNo.slice(-8);
    await channels.report('sandbox', { type: 'approved', transactionNo, approvalNo, amount });
  }
  return waiting.length === BATCH_SIZE;
}
