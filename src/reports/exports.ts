import { Readable } from 'node:stream';
import {
  hasMoreThan,
  type ListKey,
  listPayments,
  mergesDays,
  type PaymentFilter,
  readFloors,
} from '../ledger/payment-lists';
import type { Session } from '../ledger/pool';
import type { Merchant } from '../model/directory';
import { type Payment, paymentOf } from '../model/payment';
import { Refusal } from '../model/refusal';
import { csvOf, type Exported, SHEET_ROWS, workbookOf } from './spreadsheets';

export type Format = 'csv' | 'xlsx';

/** Few enough that an approval behind one batch waits a millisecond or two. */
const BATCH_SIZE = 250;
const MAX_OPEN_FOR_A_MERCHANT = 4;

export const listKeyOf = (payment: Payment, { sort }: PaymentFilter): ListKey => [
  sort === 'amount' ? payment.amount : Date.parse(payment.createdAt),
  payment.transactionNo,
];

/** Whole lists as files. A batch is read when the reader wants more, and holds no connection. */
export class Exports {
  private readonly openCounts = new Map<string, number>();

  /** Whatever can be refused is, before the first byte. After that, a failure fails `content`. */
  async open(session: Session, merchant: Merchant, filter: PaymentFilter, format: Format) {
    const release = this.claim(merchant.merchantId);
    try {
      if (format === 'xlsx' && (await hasMoreThan(session, filter, SHEET_ROWS))) {
        throw new Refusal(
          'malformed',
          `from and to hold over ${SHEET_ROWS.toLocaleString('en')} payments, which is more than ` +
            'a sheet can. Ask for fewer days, or for payments.csv.',
        );
      }
      const batches = await readInBatches(session, filter);
      const bytes = await (format === 'csv' ? csvOf(batches) : workbookOf(batches, merchant));
      const name = ['payments', merchant.merchantId, filter.days?.from, filter.days?.to];
      return {
        fileName: `${[...new Set(name)].filter(Boolean).join('_')}.${format}`,
        content: Readable.from(bytes, { objectMode: false }).once('close', release),
      };
    } catch (error) {
      release();
      throw error;
    }
  }

  private claim(merchantId: string): () => void {
    const open = this.openCounts.get(merchantId) ?? 0;
    if (open >= MAX_OPEN_FOR_A_MERCHANT) {
      throw new Refusal('tooMany', `This merchant has ${open} exports running already.`);
    }
    this.openCounts.set(merchantId, open + 1);
    return () => {
      const left = this.openCounts.get(merchantId)! - 1;
      if (left === 0) this.openCounts.delete(merchantId);
      else this.openCounts.set(merchantId, left);
    };
  }
}

/** Resolves once the first batch has been read. */
async function readInBatches(session: Session, filter: PaymentFilter) {
  const floors = mergesDays(filter) ? await readFloors(session, filter, BATCH_SIZE) : [];
  let after: ListKey | undefined;
  let ended = false;

  async function read(): Promise<Exported[]> {
    const floor = floors.shift();
    const rows = await listPayments(session, filter, { after, floor, limit: BATCH_SIZE });
    const batch = rows.map((row) =>
      Object.assign(paymentOf(row), { description: row.description }),
    );
    if (batch.length > 0) after = listKeyOf(batch.at(-1)!, filter);
    ended = !floor && batch.length < BATCH_SIZE;
    return batch;
  }

  const first = await read();
  return (async function* () {
    yield first;
    while (!ended) yield await read();
  })();
}
