import { addKey, insertEntries, readEntry } from '../ledger/directory';
import type { Session } from '../ledger/pool';
import type { Directory } from '../merchants/directory';
import { newKey } from '../merchants/keys';
import type { Merchant, Terminal } from '../model/directory';
import { Refusal } from '../model/refusal';
import { DEMO_MERCHANT, DEMO_TERMINAL } from './demo';

/** For pages opened before a restart, or on another node. */
const EARLIER_KEYS_SECONDS = 24 * 3600;

/** Its channel is `manual`, so that only the visitor decides what the wallet does. */
const MERCHANT: Merchant = {
  ...DEMO_MERCHANT,
  merchantId: 'playground',
  name: 'Corner Coffee',
  channels: ['manual'],
  qr: { ...DEMO_MERCHANT.qr, name: 'Corner Coffee' },
};

const TERMINAL: Terminal = {
  ...DEMO_TERMINAL,
  posId: 'PLAYGROUND',
  merchantId: MERCHANT.merchantId,
  name: 'The till on /sandbox',
};

/** The till of the `/sandbox` page. Any visitor gets its key, so it has a merchant of its own. */
export class Playground {
  private key = '';

  constructor(
    private readonly session: Session,
    private readonly directory: Directory,
  ) {}

  async till() {
    const { posId } = TERMINAL;
    if (this.directory.keyring.find(this.key)?.untilMs !== null) await this.enrol();
    const { name, currency } = this.directory.terminals.get(posId)!.merchant;
    return { posId, key: this.key, merchantName: name, currency };
  }

  private async enrol(): Promise<void> {
    const { session } = this;
    const key = newKey('terminals');
    const unshown = newKey('merchants').stored;
    await insertEntries(session, 'merchants', [{ entry: MERCHANT, keyValue: unshown }]);
    if (!(await insertEntries(session, 'terminals', [{ entry: TERMINAL, keyValue: key.stored }]))) {
      const existing = await readEntry(session, 'terminals', TERMINAL.posId);
      if (existing?.merchantId !== MERCHANT.merchantId) {
        throw new Refusal('reused', `The terminal ${TERMINAL.posId} is another merchant's.`);
      }
      await addKey(session, 'terminals', TERMINAL.posId, key.stored, EARLIER_KEYS_SECONDS);
    }
    await this.directory.catchUp();
    this.key = key.shown;
  }
}
