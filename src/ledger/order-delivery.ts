import { type Order, ORDER_COLUMNS } from './channel-orders';
import type { Session } from './pool';

export interface ClaimedOrder extends Order {
  attempts: number;
}

/** Renewed while its node lives, so this is how soon another takes over from a dead one. */
const LEASE = "now() + interval '6 seconds'";

/** Leases what is due, up to `limit` for each channel less what this node is sending it already. */
export function claimOrders(session: Session, limit: number, busy: Record<string, number>) {
  return session.query<ClaimedOrder>(
    `UPDATE channel_orders SET sending = true, attempts = attempts + 1, due_at = ${LEASE}
     WHERE id = ANY(ARRAY(
       SELECT due.id FROM channels, LATERAL (
         SELECT id FROM channel_orders
         WHERE channel_id = channels.channel_id AND due_at <= now()
         ORDER BY due_at
         LIMIT :limit - coalesce((:busy::jsonb ->> channels.channel_id)::int, 0)
         FOR UPDATE SKIP LOCKED
       ) AS due))
     RETURNING ${ORDER_COLUMNS}, attempts`,
    { limit, busy: JSON.stringify(busy) },
  );
}

export async function renewLeases(session: Session, ids: string[]): Promise<void> {
  await session.query(
    `UPDATE channel_orders SET due_at = ${LEASE} WHERE id = ANY(ARRAY(
       SELECT id FROM channel_orders WHERE id = ANY(:ids) AND sending FOR UPDATE SKIP LOCKED))`,
    { ids },
  );
}

export async function noteAccepted(session: Session, id: string): Promise<void> {
  await session.query(
    `UPDATE channel_orders
     SET accepted_at = coalesce(accepted_at, now()), due_at = NULL, sending = false
     WHERE id = :id`,
    { id },
  );
}

/** Does nothing if the order has since been settled, accepted or claimed again. */
export async function noteFailed(
  session: Session,
  { id, attempts }: ClaimedOrder,
  cause: string,
  retrySeconds: number,
): Promise<void> {
  await session.query(
    `UPDATE channel_orders
     SET last_error = :cause, sending = false, due_at = now() + make_interval(secs => :retrySeconds)
     WHERE id = :id AND attempts = :attempts AND sending`,
    { id, attempts, cause, retrySeconds },
  );
}
