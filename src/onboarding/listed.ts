// The merchants and terminals that a sheet lists, each gathered from all of its rows.
import { isDeepStrictEqual } from 'node:util';
import { type Column, columnNamed } from './columns';
import type { Problem, Row } from './sheet';

export interface Listed {
  id: string;
  merchantId: string;
  /** Where it first appears. */
  row: number;
  values: Map<Column, { value: unknown; row: number }>;
}

const MERCHANT_ID = columnNamed('merchantId');
const POS_ID = columnNamed('posId');

/** Lists are the same in any order. */
export function isSameValue(one: unknown, other: unknown): boolean {
  if (!Array.isArray(one) || !Array.isArray(other)) return one === other;
  return isDeepStrictEqual(new Set(one), new Set(other));
}

/** A merchant's later rows may repeat its cells or leave them blank, but not contradict them. */
export function gather(rows: Row[], problems: Problem[]) {
  const merchants = new Map<string, Listed>();
  const terminals = new Map<string, Listed>();

  for (const { number: row, cells } of rows) {
    const complain = (column: Column, says: string) =>
      problems.push({ row, column: column.name, says });
    const merchantId = cells.get(MERCHANT_ID);
    if (!merchantId) {
      complain(MERCHANT_ID, 'is required on every row');
      continue;
    }
    const find = (listed: Map<string, Listed>, id: string) => {
      if (!listed.has(id)) listed.set(id, { id, merchantId, row, values: new Map() });
      return listed.get(id)!;
    };
    const posId = cells.get(POS_ID);
    const merchant = find(merchants, merchantId);
    const terminal = posId ? find(terminals, posId) : undefined;
    const taken = terminal && terminal.merchantId !== merchantId;
    if (taken) complain(POS_ID, `belongs to another merchant in row ${terminal.row}`);

    for (const [column, cell] of cells) {
      if (taken && column.of === 'terminal') continue;
      const values = (column.of === 'merchant' ? merchant : terminal)?.values;
      const value = column.read(cell);
      const earlier = values?.get(column);
      if (!values) complain(POS_ID, `is required, since the row has ${column.name}`);
      else if (!earlier) values.set(column, { value, row });
      else if (!isSameValue(earlier.value, value)) {
        complain(column, `differs from row ${earlier.row}, which has the same ${column.of}`);
      }
    }
  }
  return { merchants: [...merchants.values()], terminals: [...terminals.values()] };
}
