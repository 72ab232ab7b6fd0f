import type { Session } from './pool';

const BATCH_SIZE = 5000;

/** Deletes rows that no longer mean anything. True if there may be more. */
export async function deleteLapsed(session: Session): Promise<boolean> {
  const [outcome] = await session.query<{ deleted: number }>(
    `WITH processes AS (
       DELETE FROM poll_processes WHERE id IN (
         SELECT id FROM poll_processes WHERE saved_at < now() - interval '30 days'
         FOR UPDATE SKIP LOCKED)
     ), numbers AS (
       DELETE FROM order_numbers WHERE (pos_id, order_no) IN (
         SELECT pos_id, order_no FROM order_numbers WHERE held_until < now()
         ORDER BY held_until LIMIT :limit FOR UPDATE SKIP LOCKED)
       RETURNING 1
     )
     SELECT count(*) AS deleted FROM numbers`,
    { limit: BATCH_SIZE },
  );
  return outcome!.deleted === BATCH_SIZE;
}
