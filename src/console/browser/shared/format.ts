import { code as currencyByCode } from 'currency-codes';

/** Minor units are ISO 4217's, which are not always the ones that `Intl` would show. */
export function money(amount: number, currency: string): string {
  const digits = currencyByCode(currency)?.digits ?? 0;
  return (amount / 10 ** digits).toLocaleString('en', {
    style: 'currency',
    currency,
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** In the reader's own time zone, which is named. */
export const dateAndTime = (iso: string) =>
  new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
