import type { Days } from '../ledger/payment-lists';
import { Refusal } from '../model/refusal';

/** The earliest and the latest day that it is now, in the zones that are asked about. */
export type Today = [first: string, last: string];

/** No zone's offset changes within one. */
const QUARTER_HOUR_MS = 900_000;
const zoneClocks = new Map<string, { format: Intl.DateTimeFormat; at: number; offsetMs: number }>();

/** A date whose UTC fields are what the zone's clocks showed at that moment. */
export function localTime(timeMs: number, timeZone: string): Date {
  let clock = zoneClocks.get(timeZone);
  if (!clock) {
    // Swedish writes dates as ISO 8601 does.
    const style = { timeZone, dateStyle: 'short', timeStyle: 'medium' } as const;
    clock = { format: new Intl.DateTimeFormat('sv-SE', style), at: NaN, offsetMs: 0 };
    zoneClocks.set(timeZone, clock);
  }
  // Asking Intl is slow, and a workbook asks thrice for each row.
  const at = Math.floor(timeMs / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
  if (at !== clock.at) {
    clock.at = at;
    clock.offsetMs = Date.parse(`${clock.format.format(at).replace(' ', 'T')}Z`) - at;
  }
  return new Date(timeMs + clock.offsetMs);
}

export function todayIn(zones: string[], nowMs: number): Today {
  const days = zones.map((zone) => localTime(nowMs, zone).toISOString().slice(0, 10)).sort();
  return [days[0]!, days.at(-1)!];
}

export function daysOf(asked: Partial<Days>, zones: string[], [first, last]: Today): Days {
  const from = asked.from ?? asked.to ?? first;
  const to = asked.to ?? (from > last ? from : last);
  if (from > to) throw new Refusal('malformed', 'from must not be after to.');
  return { from, to, zones };
}
