import { readHistory } from '../ledger/history';
import type { Session } from '../ledger/pool';
import { parseTransactionNo } from '../model/fields';
import { paymentOf } from '../model/payment';
import { noSuchPayment } from '../model/refusal';
import type { Funnel } from './funnel';

/** What an administrator asks about any payment. */
export class SupportService {
  constructor(
    private readonly office: Session,
    private readonly funnel: Funnel,
  ) {}

  async history(number: unknown) {
    const transactionNo = parseTransactionNo(number);
    let row = await readHistory(this.office, transactionNo);
    if (row?.overdue) {
      await this.funnel.expire([transactionNo]);
      row = await readHistory(this.office, transactionNo);
    }
    if (!row) throw noSuchPayment();
    const { merchantId, description, pollCount, resultSeenAt, events } = row;
    return { ...paymentOf(row), merchantId, description, pollCount, resultSeenAt, events };
  }
}
