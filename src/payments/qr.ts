import { code as currencyByCode } from 'currency-codes';
import type { Merchant } from '../model/directory';
import type { Payment } from '../model/payment';

/** Tells a wallet whose merchant account tag 26 holds. */
const SCHEME_ID = 'tillgate';

const tag = (id: string, value: string) => id + String(value.length).padStart(2, '0') + value;

/** An EMVCo merchant-presented payload, for one payment. */
export function qrPayload(payment: Payment, { merchantId, qr }: Merchant): string {
  const currency = currencyByCode(payment.currency);
  if (!currency) throw new Error(`The currency ${payment.currency} is unknown.`);
  const payload =
    tag('00', '01') +
    tag('01', '12') +
    tag('26', tag('00', SCHEME_ID) + tag('01', merchantId)) +
    tag('52', qr.category) +
    tag('53', currency.number) +
    tag('54', inMajorUnits(payment.amount, currency.digits)) +
    tag('58', qr.country) +
    tag('59', qr.name) +
    tag('60', qr.city) +
    tag('62', tag('05', payment.transactionNo)) +
    '6304';
  return payload + crc16(payload);
}

function inMajorUnits(amount: number, decimals: number): string {
  if (decimals === 0) return String(amount);
  const digits = String(amount).padStart(decimals + 1, '0');
  return `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** Polynomial 0x1021 from 0xFFFF. */
function crc16(text: string): string {
  let crc = 0xffff;
  for (const byte of Buffer.from(text)) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) {
      crc = (crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1) & 0xffff;
    }
  }
  return crc.toString(16).toUpperCase().padStart(4, '0');
}
