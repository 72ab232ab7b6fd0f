import { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import {
  hasMoreThan,
  type ListKey,
  listPayments,
  mergesDays,
  type PaymentFilter,
  readFloors,
} from '../ledger/payment-lists';
import type { Pool, Session } from '../ledger/pool';
import type { Merchant } from '../model/directory';
import { type Payment, paymentOf } from '../model/payment';
import { Refusal } from '../model/refusal';
import { chunksOf } from '../runtime/chunks';
import { csvOf, SHEET_ROWS, workbookOf } from './spreadsheets';

export type Format = 'csv' | 'xlsx';

/** An approval may wait behind one batch in the ledger, and behind one slice in this process. */
const BATCH_SIZE = 250;
const SLICE_SIZE = 50;
const MAX_GIVE_WAY_MS = 4;
const MAX_OPEN_FOR_A_MERCHANT = 4;

export const listKeyOf = (payment: Payment, { sort }: PaymentFilter): ListKey => [
  sort === 'amount' ? payment.amount : Date.parse(payment.createdAt),
  payment.transactionNo,
];

/** Whole lists as files. A batch is read when the reader wants more, and holds no connection. */
export class Exports {
  private readonly openCounts = new Map<string, number>();

  constructor(private readonly payments: Pick<Pool, 'inUse'>) {}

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
      const batches = await this.readInSlices(session, filter);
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

  /** Resolves once the first batch has been read. */
  private async readInSlices(session: Session, filter: PaymentFilter) {
    const floors = mergesDays(filter) ? await readFloors(session, filter, BATCH_SIZE) : [];
    let after: ListKey | undefined;
    let ended = false;

    const read = async () => {
      await this.giveWay();
      const floor = floors.shift();
      const rows = await listPayments(session, filter, { after, floor, limit: BATCH_SIZE });
      if (rows.length > 0) after = listKeyOf(paymentOf(rows.at(-1)!), filter);
      ended = !floor && rows.length < BATCH_SIZE;
      return rows;
    };

    const first = await read();
    return (async function* () {
      for (let rows = first; ; rows = await read()) {
        for (const slice of chunksOf(rows, SLICE_SIZE)) {
          await nextTurn();
          yield slice.map((row) => Object.assign(paymentOf(row), { description: row.description }));
        }
        if (ended) return;
      }
    })();
  }

  /** Lets the payments that are under way finish first, but never waits for long. */
  private async giveWay(): Promise<void> {
    for (let waited = 0; waited < MAX_GIVE_WAY_MS && this.payments.inUse > 0; waited++) {
      await sleep(1);
    }
  }
}
