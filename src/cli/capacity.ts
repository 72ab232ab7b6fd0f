import { z } from 'zod';
import { estimate } from '../capacity/estimate';
import { MEASURED } from '../capacity/measured';
import { report } from '../capacity/report';
import { digits } from '../model/fields';
import { StartFailure } from '../runtime/failure';
import { readOptions } from './options';

const WORST_POLLS = 120;
const DAY_SECONDS = 86_400;
/** Without --per-day, a day is taken to bring as much as six hours of the peak. */
const PEAK_SECONDS_A_DAY = 6 * 3600;

function decimal(min: number, max: number) {
  const error = `must be a number from ${min} to ${max}, written like 1500 or 0.5`;
  return z
    .string()
    .regex(/^\d*\.?\d+$/, error)
    .transform(Number)
    .pipe(z.number(error).min(min, error).max(max, error));
}

const schema = z.object({
  rate: decimal(0.01, 1_000_000),
  polls: decimal(1, 3600),
  ttl: digits(1, 3600),
  perDay: digits(1, 1e11).optional(),
  protocol: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['http', 'tcp'], 'must be http or tcp')),
  json: z.boolean().optional(),
});

export function capacity(given: unknown): void {
  const options = readOptions(schema, given);
  const { rate, polls, ttl, perDay = Math.round(rate * PEAK_SECONDS_A_DAY), protocol } = options;
  if (perDay > Math.round(rate * DAY_SECONDS)) {
    throw new StartFailure('--per-day is more than a whole day at the peak --rate.');
  }

  const demand = { paymentsPerSecond: rate, paymentsPerDay: perDay, ttlSeconds: ttl, protocol };
  const calculated = {
    usual: estimate(demand, polls),
    // A till polls once a second, so a longer deadline allows more.
    worst: estimate(demand, Math.max(WORST_POLLS, ttl, polls)),
  };
  console.log(
    options.json
      ? JSON.stringify({ given: demand, calculated, measured: MEASURED }, null, 2)
      : report(demand, calculated),
  );
}
