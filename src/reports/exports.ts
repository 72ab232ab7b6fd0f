import { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import {
  hasMoreThan,
  type ListedPayment,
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
import { Quota } from '../runtime/quota';
import { csvOf, SHEET_ROWS, workbookOf } from './spreadsheets';

export type Format = 'csv' | 'xlsx';

/** An approval may wait behind one batch in the ledger. */
const BATCH_SIZE = 250;
/** Rows that take under a millisecond to write. Any request, a poll too, may wait behind them. */
const SLICE_SIZES = { csv: 50, xlsx: 12 };
const MAX_GIVE_WAY_MS = 4;
/** Small batches cost time, so they are this much larger while the node handles no payments. */
const IDLE_SCALE = 4;
const IDLE_AFTER_MS = 500;
/** For one merchant. */
const MAX_OPEN = 4;

interface Batch {
  rows: ListedPayment[];
  /** The last place read so far. */
  end: ListKey | undefined;
  hasMore: boolean;
}

export const listKeyOf = (payment: Payment, { sort }: PaymentFilter): ListKey => [
  sort === 'amount' ? payment.amount : Date.parse(payment.createdAt),
  payment.transactionNo,
];

/** Whole lists as files. Reading keeps one batch ahead of the reader, and holds no connection. */
export class Exports {
  private readonly quota = new Quota(
    MAX_OPEN,
    `This merchant has ${MAX_OPEN} exports running already.`,
  );
  private lastSeen = { statements: 0, atMs: -Infinity };

  constructor(private readonly payments: Pick<Pool, 'inUse' | 'statements'>) {}

  /** Whatever can be refused is, before the first byte. After that, a failure fails `content`. */
  async open(session: Session, merchant: Merchant, filter: PaymentFilter, format: Format) {
    const release = this.quota.claim(merchant.merchantId);
    try {
      if (format === 'xlsx' && (await hasMoreThan(session, filter, SHEET_ROWS))) {
        throw new Refusal(
          'malformed',
          `from and to hold over ${SHEET_ROWS.toLocaleString('en')} payments, which is more than ` +
            'a sheet can. Ask for fewer days, or for payments.csv.',
        );
      }
      const batches = await this.readInSlices(session, filter, SLICE_SIZES[format]);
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

  /** Resolves once the first batch has been read. */
  private async readInSlices(session: Session, filter: PaymentFilter, sliceSize: number) {
    const floors = mergesDays(filter) ? await readFloors(session, filter, BATCH_SIZE) : [];
    const giveWay = () => this.giveWay();

    const read = async (after?: ListKey): Promise<Batch> => {
      await giveWay();
      const scale = after && this.isIdle() ? IDLE_SCALE : 1;
      const floor = floors.splice(0, scale).at(-1);
      const limit = scale * BATCH_SIZE;
      const rows = await listPayments(session, filter, { after, floor, limit });
      const last = rows.at(-1);
      return {
        rows,
        end: last ? listKeyOf(paymentOf(last), filter) : after,
        hasMore: floor !== undefined || rows.length === limit,
      };
    };

    let batch: Batch | undefined = await read();
    return (async function* () {
      while (batch) {
        // The ledger reads ahead while this batch is written. A failure is met at the await.
        const next: Promise<Batch> | undefined = batch.hasMore ? read(batch.end) : undefined;
        next?.catch(() => {});
        for (const slice of chunksOf(batch.rows, sliceSize)) {
          await nextTurn();
          await giveWay();
          yield slice.map((row) => Object.assign(paymentOf(row), { description: row.description }));
        }
        batch = await next;
      }
    })();
  }

  private isIdle(): boolean {
    const { statements } = this.payments;
    const nowMs = performance.now();
    if (statements !== this.lastSeen.statements) this.lastSeen = { statements, atMs: nowMs };
    return nowMs - this.lastSeen.atMs > IDLE_AFTER_MS;
  }

  /** Lets the payments that are under way finish first, but never waits for long. */
  private async giveWay(): Promise<void> {
    for (let waited = 0; waited < MAX_GIVE_WAY_MS && this.payments.inUse > 0; waited++) {
      await sleep(1);
    }
  }
}
