import type { Session } from './pool';

export interface PollEntries {
  /** With commas between. */
  transactionNos: string;
  counts: number[];
  /** 0 where the POS was not told a result. */
  resultSeenMs: number[];
}

export interface PollBatch extends PollEntries {
  processId: string;
  sequence: number;
}

const FOLD_LOCK = 0x706f6c6c;
/** Letting batches gather saves updates, since most name the same payments. */
const GATHER_SECONDS = 3;
const MAX_FOLDED_ENTRIES = 400_000;

export async function savePollBatch(session: Session, batch: PollBatch): Promise<void> {
  await session.query(
    `WITH advanced AS (
       INSERT INTO poll_processes AS process (id, last_sequence) VALUES (:processId, :sequence)
       ON CONFLICT (id) DO UPDATE SET last_sequence = excluded.last_sequence, saved_at = now()
         WHERE process.last_sequence < excluded.last_sequence
       RETURNING id
     )
     INSERT INTO poll_batches (size, transaction_nos, counts, result_seen_ms)
     SELECT :size, :transactionNos, :counts, :resultSeenMs FROM advanced`,
    {
      processId: batch.processId,
      sequence: batch.sequence,
      size: batch.counts.length,
      // All digits, so they need none of the quoting that the driver would spend time on.
      transactionNos: `{${batch.transactionNos}}`,
      counts: `{${batch.counts.join()}}`,
      resultSeenMs: `{${batch.resultSeenMs.join()}}`,
    },
  );
}

/**
 * Moves batches into the counts in one statement, on one node at a time. True if it moved any.
 * In a FROM clause, `unnest` would write its rows out first. The order is that of the index.
 */
export async function foldPollBatches(session: Session): Promise<boolean> {
  const [outcome] = await session.query<{ moved: boolean }>(
    `WITH taken AS (
       DELETE FROM poll_batches
       WHERE (SELECT min(saved_at) FROM poll_batches) < now() - make_interval(secs => :gather)
         AND (SELECT pg_try_advisory_xact_lock(:lock))
         AND id IN (
           SELECT id FROM (
             SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM poll_batches
           ) AS queue WHERE before < :maxEntries
         )
       RETURNING transaction_nos, counts, result_seen_ms
     ), added AS (
       INSERT INTO poll_counts AS total (transaction_no, poll_count, result_seen_at)
       SELECT number COLLATE "C", sum(polls), to_timestamp(min(nullif(seen_ms, 0)) / 1000.0)
       FROM (
         SELECT unnest(transaction_nos), unnest(counts), unnest(result_seen_ms) FROM taken
       ) AS entry (number, polls, seen_ms)
       GROUP BY 1 ORDER BY 1
       ON CONFLICT (transaction_no) DO UPDATE
         SET poll_count = total.poll_count + excluded.poll_count,
             result_seen_at = least(total.result_seen_at, excluded.result_seen_at)
     )
     SELECT EXISTS (SELECT FROM taken) AS moved`,
    { gather: GATHER_SECONDS, lock: FOLD_LOCK, maxEntries: MAX_FOLDED_ENTRIES },
  );
  return outcome!.moved;
}
