// The columns of an import, and how a cell as people type it becomes a field of the admin API.

const asTyped = (cell: string) => cell;
const inCapitals = (cell: string) => cell.toUpperCase();
const asList = (cell: string) => cell.split(/[\s,;|]+/).filter((item) => item !== '');
/** A spreadsheet saves the category 0742 as 742. */
const asCategory = (cell: string) => (/^\d{3}$/.test(cell) ? `0${cell}` : cell);

function asFlag(cell: string): boolean | string {
  if (/^(true|yes|y|1|예)$/i.test(cell)) return true;
  return /^(false|no|n|0|아니오|아니요)$/i.test(cell) ? false : cell;
}

export interface Column {
  name: string;
  of: 'merchant' | 'terminal';
  /** Its place in the admin API's request. */
  path: string;
  read(cell: string): unknown;
}

// prettier-ignore
export const COLUMNS: Column[] = [
  { name: 'merchantId',    of: 'merchant', path: 'merchantId',    read: asTyped },
  { name: 'name',          of: 'merchant', path: 'name',          read: asTyped },
  { name: 'channels',      of: 'merchant', path: 'channels',      read: asList },
  { name: 'currency',      of: 'merchant', path: 'currency',      read: inCapitals },
  { name: 'timeZone',      of: 'merchant', path: 'timeZone',      read: asTyped },
  { name: 'qrCategory',    of: 'merchant', path: 'qr.category',   read: asCategory },
  { name: 'qrCountry',     of: 'merchant', path: 'qr.country',    read: inCapitals },
  { name: 'qrName',        of: 'merchant', path: 'qr.name',       read: asTyped },
  { name: 'qrCity',        of: 'merchant', path: 'qr.city',       read: asTyped },
  { name: 'posId',         of: 'terminal', path: 'posId',         read: asTyped },
  { name: 'terminalName',  of: 'terminal', path: 'name',          read: asTyped },
  { name: 'networks',      of: 'terminal', path: 'networks',      read: asList },
  { name: 'networkWrites', of: 'terminal', path: 'networkWrites', read: asFlag },
];

export const columnNamed = (name: string) => COLUMNS.find((column) => column.name === name)!;

const OTHER_NAMES = new Map([
  ['merchantname', 'name'],
  ['channel', 'channels'],
  ['terminalid', 'posid'],
  ['posname', 'terminalname'],
  ['network', 'networks'],
]);

/** "Merchant ID", "merchant_id" and "MERCHANTID" are one heading. */
export const plainHeading = (heading: string) =>
  heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

export function columnOf(heading: string): Column | undefined {
  const plain = plainHeading(heading);
  const name = OTHER_NAMES.get(plain) ?? plain;
  return COLUMNS.find((column) => column.name.toLowerCase() === name);
}
