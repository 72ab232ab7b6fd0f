import { loadDatabaseUrl } from '../config';
import { readIds } from '../ledger/directory';
import type { Pool } from '../ledger/pool';
import {
  checkCounters,
  countPurgedDays,
  type Difference,
  rebuildCounters,
} from '../ledger/sales-counters';
import { parse } from '../model/fields';
import { day } from '../reports/requests';
import { chunksOf } from '../runtime/chunks';
import { StartFailure } from '../runtime/failure';
import { onLedger } from './ledger-job';

export interface CountersOptions {
  rebuild?: boolean;
  merchant?: string;
  from?: string;
}

const COUNTERS_DIFFER = 1;
/** One statement for all merchants would hold back vacuum for minutes. */
const MERCHANTS_IN_A_STEP = 500;
const MAX_SHOWN = 100;
const JOB = { name: 'counters', statementTimeoutMs: 3_600_000, advice: 'Run this again.' };

export async function counters(options: CountersOptions): Promise<void> {
  const from = parse(day.optional(), options.from, '--from') ?? '-infinity';
  const url = loadDatabaseUrl(process.env);
  await onLedger({ ...JOB, url }, async (pool) => {
    const merchants = await chosenMerchants(pool, options.merchant);
    const recount = options.rebuild ? rebuildCounters : checkCounters;
    let wrong = 0;
    let purged = 0;
    for (const merchantIds of chunksOf(merchants, MERCHANTS_IN_A_STEP)) {
      for (const difference of await recount(pool, { merchantIds, from })) {
        if (++wrong <= MAX_SHOWN) console.log(describe(difference));
      }
      purged += await countPurgedDays(pool, { merchantIds, from });
    }
    if (purged > 0) console.log(`Days with deleted payments, left as they are: ${purged}.`);
    console.log(`Merchants recounted: ${merchants.length}. ${verdict(wrong, options)}`);
    if (wrong > 0 && !options.rebuild) process.exitCode = COUNTERS_DIFFER;
  });
}

async function chosenMerchants(pool: Pool, chosen: string | undefined): Promise<string[]> {
  const { merchants } = await readIds(pool);
  if (chosen === undefined) return merchants;
  if (!merchants.includes(chosen)) throw new StartFailure(`There is no merchant "${chosen}".`);
  return [chosen];
}

function describe({ merchantId, day, posId, channel, ...figures }: Difference): string {
  const corrections = Object.entries(figures)
    .filter(([, by]) => by !== '0')
    .map(([name, by]) => `${name} ${by.startsWith('-') ? by : `+${by}`}`);
  const terminal = posId === '*' ? 'all terminals' : posId;
  const where = [merchantId, day, terminal, channel === '*' ? 'all channels' : channel];
  return `${where.join(', ')}: the events give ${corrections.join(', ')}`;
}

function verdict(wrong: number, { rebuild }: CountersOptions): string {
  if (wrong === 0) return 'Every counter equals its recount.';
  return rebuild ? `Counters corrected: ${wrong}.` : `Counters wrong: ${wrong}; use --rebuild.`;
}
