import { code as currencyByCode } from 'currency-codes';
import { z } from 'zod';
import type { Merchant } from '../model/directory';
import { shortId, text, wholeNumber } from '../model/fields';
import { pageCursor, pageLimit } from '../model/paging';
import { parseNetwork } from './networks';

const MAX_OVERLAP_SECONDS = 30 * 24 * 3600;

const name = text(100).regex(/\S/, 'must not be empty');
const flag = z.boolean('must be true or false');

const listOf = <T>(item: z.ZodType<T>, maxLength: number) =>
  z
    .array(item, 'must be a list')
    .max(maxLength, `must have at most ${maxLength} items`)
    .transform((items) => [...new Set(items)]);

const matching = (pattern: RegExp, error: string) => z.string(error).regex(pattern, error);

const latin = (maxLength: number) =>
  matching(
    new RegExp(`^[!-~][ -~]{0,${maxLength - 1}}$`),
    `must be 1 to ${maxLength} ASCII characters`,
  );

const qr = z
  .strictObject({
    category: matching(/^\d{4}$/, 'must be a merchant category code of four digits'),
    country: matching(/^[A-Z]{2}$/, 'must be a country code of two capital letters'),
    name: latin(25),
    city: latin(15),
  })
  .partial();

const currency = z
  .string('must be text')
  .refine((code) => currencyByCode(code)?.code === code, 'must be an ISO 4217 code such as KRW');

/** Asking `Intl` is slow, and an import asks for each row. */
const knownTimeZones = new Set(['utc']);

function isTimeZone(timeZone: string): boolean {
  if (knownTimeZones.has(timeZone.toLowerCase())) return true;
  // Offsets and abbreviations mean other things to PostgreSQL than to people.
  if (!timeZone.includes('/')) return false;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    knownTimeZones.add(timeZone.toLowerCase());
    return true;
  } catch {
    return false;
  }
}

const timeZone = z.string('must be text').refine(isTimeZone, 'must be a zone such as Asia/Seoul');

export const ZONE_NOT_IN_LEDGER = "is not known to the database: give the zone's present name";

const notifyUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .max(2000, 'must be at most 2000 characters')
  .transform((url) => new URL(url))
  .refine((url) => !url.username && !url.password, 'must not hold a password: orders are signed')
  .transform((url) => url.href);

const network = z
  .string('must be text')
  .refine(parseNetwork, 'must be a network such as 10.20.0.0/16');

const channels = listOf(shortId, 100);
const networks = listOf(network, 100);

export const newChannel = z.strictObject({ channelId: shortId, name, notifyUrl });

export const newMerchant = z.strictObject({
  merchantId: shortId,
  name,
  channels,
  currency: currency.default('KRW'),
  timeZone: timeZone.default('Asia/Seoul'),
  qr: qr.optional(),
});

export function merchantOf(request: z.infer<typeof newMerchant>): Merchant {
  const defaults = { category: '5999', country: 'KR', name: request.merchantId, city: 'SEOUL' };
  return { ...request, qr: { ...defaults, ...request.qr }, disabled: false };
}

export const newTerminal = z.strictObject({
  posId: shortId,
  name: name.nullable().default(null),
  networks: networks.default([]),
  networkWrites: flag.default(false),
  trace: flag.default(false),
});

export const edits = {
  channels: z.strictObject({ name, notifyUrl, disabled: flag }).partial(),
  merchants: z.strictObject({ name, channels, qr, disabled: flag }).partial(),
  terminals: z
    .strictObject({
      name: name.nullable(),
      networks,
      networkWrites: flag,
      trace: flag,
      disabled: flag,
    })
    .partial(),
};

const listing = z.strictObject({
  search: text(100).optional(),
  limit: pageLimit,
  cursor: pageCursor(shortId),
});

export const listings = {
  channels: listing,
  merchants: listing,
  terminals: listing.extend({ merchantId: shortId.optional() }),
};

export const rotation = z.strictObject({ overlapSeconds: wholeNumber(0, MAX_OVERLAP_SECONDS) });
