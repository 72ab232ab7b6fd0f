// A spreadsheet's CSV, read into rows of known columns.
import { isUtf8 } from 'node:buffer';
import { CsvError, type Options, parse } from 'csv-parse/sync';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { decode, encodingExists } from 'iconv-lite';
import { StartFailure } from '../runtime/failure';
import { type Column, columnOf, COLUMNS, plainHeading } from './columns';

export const MAX_FILE_BYTES = 256 * 2 ** 20;
/** A row with every column takes 3.3 KB, and Node's heap may be limited to 2 GB. */
const MAX_ROWS = 500_000;
const MAX_ROW_LENGTH = 65_536;
const MAX_TITLE_ROWS = 100;
const SEPARATORS = [',', ';', '\t', '|'];
const WORKBOOK_SIGNATURES = ['504b0304', 'd0cf11e0'];

const DIALECT = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  max_record_size: MAX_ROW_LENGTH,
  // Past a spreadsheet's last column, separators count toward the row's length.
  ignore_last_delimiters: 16_385,
} satisfies Options;

export interface SheetOptions {
  encoding?: string;
  ignoreColumns?: string;
}

export interface Row {
  /** As the spreadsheet numbers it. */
  number: number;
  /** Only those that are not blank. */
  cells: Map<Column, string>;
}

/** Something to mend in the file. */
export interface Problem {
  row: number;
  column: string;
  says: string;
}

interface RawRecord {
  record: string[];
  raw: string;
}

const IGNORED = 'ignored';

export function readSheet(bytes: Buffer, options: SheetOptions) {
  const text = textOf(bytes, options.encoding);
  const { separator, headerRow } = findHeader(text);
  const rows: Row[] = [];
  const problems: Problem[] = [];
  let columns: (Column | typeof IGNORED | undefined)[] | undefined;
  let number = headerRow;
  let filledRows = 0;

  function take({ record, raw }: RawRecord): void {
    const values = record.map(valueOf);
    if (hasStrayQuote({ record, raw }, separator)) {
      problems.push({ row: number, column: 'the row', says: 'has a quote that is never closed' });
    }
    if (columns) takeRow(values, columns);
    else columns = columnsOf(values, number, options.ignoreColumns, problems);
    number += 1;
  }

  function takeRow(values: string[], known: NonNullable<typeof columns>): void {
    if (values.some(Boolean) && ++filledRows > MAX_ROWS) {
      throw new StartFailure(`The file has over ${MAX_ROWS} rows. Import it in parts.`);
    }
    const headless = values.findIndex((value, index) => value !== '' && !known[index]);
    if (headless >= 0) {
      const says = `has no heading. If a cell holds ${JSON.stringify(separator)}, put it in quotes`;
      problems.push({ row: number, column: `column ${headless + 1}`, says });
    }
    const cells = new Map<Column, string>();
    values.forEach((value, index) => {
      const column = known[index];
      if (value !== '' && column && column !== IGNORED) cells.set(column, value);
    });
    if (cells.size > 0) rows.push({ number, cells });
  }

  if (!readRecords(text, { delimiter: separator, from: headerRow }, take)) {
    const says = `has a quote that is never closed, or is over ${MAX_ROW_LENGTH} characters long`;
    problems.push({ row: number, column: 'the row', says });
  }
  return { rows, problems };
}

/** False if it met a record that it cannot read. */
function readRecords(text: string, options: Options, take: (row: RawRecord) => void): boolean {
  try {
    const on_record = (row: unknown) => void take(row as RawRecord);
    parse(text, { ...DIALECT, ...options, raw: true, on_record });
    return true;
  } catch (error) {
    if (error instanceof CsvError) return false;
    throw error;
  }
}

/** The lenient parser lets a later row's quote end a stray one, and the rows between are lost. */
const hasStrayQuote = ({ record, raw }: RawRecord, delimiter: string) =>
  record.some((cell) => /^".*[\r\n]/.test(cell)) &&
  !readRecords(raw, { delimiter, relax_quotes: false }, () => {});

function textOf(bytes: Buffer, encoding: string | undefined): string {
  if (WORKBOOK_SIGNATURES.includes(bytes.toString('hex', 0, 4))) {
    throw new StartFailure('This is a workbook. Save it as CSV, and import that.');
  }
  if (encoding !== undefined && !encodingExists(encoding)) {
    throw new StartFailure('--encoding must be a name such as utf-8, utf-16le or cp949.');
  }
  // Korean Excel's plain CSV is the one form that has no byte-order mark and is not UTF-8.
  const defaultEncoding = isUtf8(bytes) ? 'utf-8' : 'euc-kr';
  return decode(bytes, encoding ?? getEncoding(bytes.subarray(0, 3), { defaultEncoding }));
}

/** The header is the first row with a merchantId heading and another; it shows the separator. */
function findHeader(text: string) {
  const start = text.slice(0, MAX_TITLE_ROWS * MAX_ROW_LENGTH);
  for (const separator of SEPARATORS) {
    const records: string[][] = [];
    readRecords(start, { delimiter: separator, to: MAX_TITLE_ROWS }, ({ record }) =>
      records.push(record),
    );
    const index = records.findIndex((headings) => {
      const known = headings.flatMap((heading) => columnOf(heading)?.name ?? []);
      return known.length > 1 && known.includes('merchantId');
    });
    if (index >= 0) return { separator, headerRow: index + 1 };
  }
  throw new StartFailure(
    `The first ${MAX_TITLE_ROWS} rows have no header. It needs merchantId and, for new ` +
      'merchants, name and channels. If it has those, name the encoding with --encoding.',
  );
}

function columnsOf(headings: string[], row: number, ignoreColumns = '', problems: Problem[]) {
  const ignored = ignoreColumns.split(',').map((name) => plainHeading(name) || name.trim());
  const seen = new Set<Column>();
  return headings.map((heading) => {
    if (heading === '') return undefined;
    if (ignored.includes(plainHeading(heading) || heading)) return IGNORED;
    const column = columnOf(heading);
    if (column && !seen.has(column)) {
      seen.add(column);
      return column;
    }
    // A misspelt "currency" must not leave every merchant with the default.
    const says = column
      ? `is a second ${column.name} column`
      : `is not one of ${COLUMNS.map(({ name }) => name).join(', ')}. ` +
        'Rename it, or list it in --ignore-columns';
    problems.push({ row, column: `heading ${JSON.stringify(heading.slice(0, 40))}`, says });
    return IGNORED;
  });
}

/** `="007"` is how people keep a spreadsheet from dropping leading zeros. */
const valueOf = (cell: string) =>
  cell
    .trim()
    .replace(/^="(.*)"$/, '$1')
    .normalize();
