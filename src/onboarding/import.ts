import { beginImport, insertEntries } from '../ledger/directory';
import type { Pool, Session } from '../ledger/pool';
import { hashKey } from '../merchants/keys';
import { chunksOf } from '../runtime/chunks';
import { StartFailure } from '../runtime/failure';
import { saveKeys } from './keys-file';
import { gather } from './listed';
import { BATCH_SIZE, checkTimeZones, type Plan, Planner } from './plan';
import { readSheet, type SheetOptions } from './sheet';

interface Options extends SheetOptions {
  dryRun?: boolean;
  keysFile: string;
  /** With each further share of the work that is done. They add up to 1 at most. */
  onProgress(share: number): void;
}

/** Checking an entry takes about this share of its time; the rest is storing it. */
const CHECKING_SHARE = 0.3;

/** Creates all that the sheet lists and the ledger lacks or, if there is any problem, nothing. */
export async function importSheet(pool: Pool, bytes: Buffer, options: Options) {
  const { rows, problems } = readSheet(bytes, options);
  if (rows.length + problems.length === 0) throw new StartFailure('The file has only a header.');
  const listed = gather(rows, problems);
  await checkTimeZones(pool, listed.merchants, problems);
  const total = listed.merchants.length + listed.terminals.length;
  const advance = (entries: number) => options.onProgress(entries / total);

  return pool.transaction(async (session) => {
    const ledgerId = await beginImport(session);
    const planner = new Planner(session, problems, (count) => advance(count * CHECKING_SHARE));
    const plan = await planner.plan(listed);
    const added = plan.merchants.length + plan.terminals.length;
    if (problems.length === 0 && added > 0 && !options.dryRun) {
      const owners = [...plan.merchants, ...plan.terminals];
      const keyOf = await saveKeys(options.keysFile, ledgerId, owners);
      await store(session, plan, keyOf, (count) => advance(count * (1 - CHECKING_SHARE)));
    }
    return {
      problems: problems.toSorted((one, other) => one.row - other.row),
      merchants: plan.merchants.length,
      terminals: plan.terminals.length,
      unchanged: total - added,
    };
  });
}

async function store(
  session: Session,
  plan: Plan,
  keyOf: (owner: { merchantId: string }) => string,
  onStored: (count: number) => void,
): Promise<void> {
  for (const kind of ['merchants', 'terminals'] as const) {
    for (const batch of chunksOf<Plan[typeof kind][number]>(plan[kind], BATCH_SIZE)) {
      const entries = batch.map((entry) => ({ entry, keyValue: hashKey(keyOf(entry)) }));
      if ((await insertEntries(session, kind, entries)) < batch.length) {
        throw new StartFailure(
          `Some of the ${kind} were created elsewhere meanwhile. Nothing was imported: run it again.`,
        );
      }
      onStored(batch.length);
    }
  }
}
