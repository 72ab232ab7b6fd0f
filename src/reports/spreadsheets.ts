// Payments as the bytes of a file. The libraries are loaded on first use, to keep a start quick.
import { code as currencyOf } from 'currency-codes';
import type { Merchant } from '../model/directory';
import type { Payment } from '../model/payment';
import { localTime } from './days';

export type Exported = Payment & { description: string | null };
type Batches = AsyncIterable<Exported[]>;

/** Under the header. */
export const SHEET_ROWS = 2 ** 20 - 1;

/** Each column, with how a workbook shows it and how wide. */
const COLUMNS = {
  transactionNo: ['text', 23],
  posId: ['text', 18],
  orderNo: ['text', 22],
  status: ['text', 12],
  stage: ['text', 14],
  responseCode: ['text', 14],
  statusVersion: ['count', 14],
  amount: ['money', 18],
  refundedAmount: ['money', 18],
  currency: ['text', 10],
  channel: ['text', 14],
  approvalNo: ['text', 22],
  createdAt: ['time', 20],
  approvedAt: ['time', 20],
  expiresAt: ['time', 20],
  description: ['text', 40],
} as const satisfies Record<keyof Exported, [string, number]>;

const NAMES = Object.keys(COLUMNS) as (keyof Exported)[];

export async function csvOf(batches: Batches): Promise<AsyncIterable<string>> {
  const { stringify } = await import('csv-stringify/sync');
  // Searching each field for two strings is quicker than for one regular expression.
  const options = { record_delimiter: 'windows' as const, quoted_match: ['\r', '\n'] };
  return (async function* () {
    yield stringify([NAMES], { ...options, bom: true });
    for await (const batch of batches) {
      const rows = batch.map((payment) => NAMES.map((name) => payment[name]));
      yield stringify(rows, { ...options, escape_formulas: true });
    }
  })();
}

/** For people: times are the merchant's own, and amounts have the currency's decimals. */
export async function workbookOf(batches: Batches, { currency, timeZone }: Merchant) {
  const { writeXlsxStream } = await import('hucre/xlsx');
  const decimals = currencyOf(currency)?.digits ?? 0;
  const formats = {
    text: '@',
    count: '0',
    money: `#,##${(0).toFixed(decimals)}`,
    time: 'yyyy-mm-dd hh:mm:ss',
  };

  function cellOf(payment: Exported, name: keyof Exported) {
    const value = payment[name];
    const [kind] = COLUMNS[name];
    if (kind === 'money') return Number(value) / 10 ** decimals;
    return kind === 'time' && value ? localTime(Date.parse(String(value)), timeZone) : value;
  }

  async function* rows() {
    for await (const batch of batches) {
      for (const payment of batch) yield [...NAMES.map((name) => cellOf(payment, name)), timeZone];
    }
  }

  const columns = Object.entries(COLUMNS).map(([header, [kind, width]]) => {
    return { header, width, numFmt: formats[kind] };
  });
  return writeXlsxStream(rows(), {
    name: 'Payments',
    columns: [...columns, { header: 'timeZone', width: 20 }],
    freezePane: { rows: 1 },
  }) as AsyncIterable<Uint8Array>;
}
