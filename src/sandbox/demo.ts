import { addKey, insertEntries } from '../ledger/directory';
import type { Session } from '../ledger/pool';
import type { Directory } from '../merchants/directory';
import { newKey } from '../merchants/keys';
import { type Entries, type Merchant, SANDBOX_CHANNELS, type Terminal } from '../model/directory';
import type { SavedKeys } from './data-dir';

export const DEMO_MERCHANT: Merchant = {
  merchantId: 'demo',
  name: 'Demo Shop',
  channels: ['sandbox'],
  currency: 'KRW',
  timeZone: 'Asia/Seoul',
  qr: { category: '5999', country: 'KR', name: 'Demo Shop', city: 'SEOUL' },
  disabled: false,
};

export const DEMO_TERMINAL: Terminal = {
  posId: 'POS-0001',
  merchantId: DEMO_MERCHANT.merchantId,
  name: 'Front counter',
  networks: [],
  networkWrites: false,
  trace: false,
  disabled: false,
};

export async function addSandboxChannels(session: Session): Promise<void> {
  for (const channelId of SANDBOX_CHANNELS) {
    const channel = { channelId, name: channelId, notifyUrl: null, disabled: false };
    const keyValue = newKey('channels').stored;
    await insertEntries(session, 'channels', [{ entry: channel, keyValue }]);
  }
}

/** Makes what is missing of the sandbox's channels, merchant and terminal; returns working keys. */
export async function setUpDemo(session: Session, directory: Directory, saved: SavedKeys) {
  await addSandboxChannels(session);

  async function keyFor<Kind extends 'merchants' | 'terminals'>(
    kind: Kind,
    id: string,
    entry: Entries[Kind],
    savedKey = '',
  ): Promise<string> {
    if (directory.keyring.find(savedKey)?.untilMs === null) return savedKey;
    const key = newKey(kind);
    const inserted = await insertEntries(session, kind, [{ entry, keyValue: key.stored }]);
    if (inserted === 0) await addKey(session, kind, id, key.stored, null);
    return key.shown;
  }

  const { merchantId, posId } = DEMO_TERMINAL;
  return {
    merchantKey: await keyFor('merchants', merchantId, DEMO_MERCHANT, saved.merchantKey),
    terminalKey: await keyFor('terminals', posId, DEMO_TERMINAL, saved.terminalKey),
  };
}
