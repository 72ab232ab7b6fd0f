import type { LedgerSnapshot } from '../model/payment';
import type { Status } from '../model/states';
import type { Session } from './pool';
import { SNAPSHOT_COLUMNS } from './snapshot-columns';

/** Local days, both included, and the time zones of the merchants that are asked about. */
export interface Days {
  from: string;
  to: string;
  zones: string[];
}

export interface PaymentFilter {
  /** Absent for all merchants. */
  merchantId?: string;
  /** Must be that merchant's: a terminal's own index is read without another check. */
  posId?: string;
  /** Absent only in a search by number. */
  days?: Days;
  status?: Status;
  channel?: string;
  unseen?: boolean;
  transactionNo?: string;
  orderNo?: string;
  approvalNo?: string;
  /** Any of those three. */
  search?: string;
  sort: 'newest' | 'amount';
}

/** A place in a list: the amount or the time of creation in ms, and the tie-breaker. */
export type ListKey = [value: number, transactionNo: string];

export interface Stretch {
  after?: ListKey;
  /** The last place to read. */
  floor?: ListKey;
  limit: number;
}

export interface ListedPayment extends LedgerSnapshot {
  merchantId: string;
  description: string | null;
}

/**
 * Hidden from the planner, which then favours a plan that starts quickly. Shown the number, it
 * sorts a whole day whenever its statistics say that the day is nearly empty, as they do of today.
 */
export const PAGE_LIMIT = 'LIMIT (SELECT :limit::int)';

export const DAYS_START = '(SELECT min(start_of(:from, zone)) FROM unnest(:zones::text[]) AS zone)';
export const DAYS_END =
  '(SELECT max(start_of(:to::date + 1, zone)) FROM unnest(:zones::text[]) AS zone)';

const WITHIN_DAYS = `created_at >= ${DAYS_START} AND created_at < ${DAYS_END}`;

const withApproval = (number: string) => `transaction_no = ANY(ARRAY(
  SELECT transaction_no::text FROM payments WHERE approval_no = ${number}
  UNION ALL
  SELECT transaction_no FROM channel_events
  WHERE approval_no = ${number} AND type = 'approved' AND outcome <> 'applied'))`;

const BY_NUMBER = {
  transactionNo: 'transaction_no = :transactionNo',
  orderNo: 'order_no = :orderNo',
  approvalNo: withApproval(':approvalNo'),
  search: `(transaction_no = :search OR order_no = :search OR ${withApproval(':search')})`,
};

const numbersIn = (filter: Partial<PaymentFilter>) =>
  Object.entries(BY_NUMBER).flatMap(([name, condition]) =>
    filter[name as keyof typeof BY_NUMBER] ? [condition] : [],
  );

export const isByNumber = (filter: Partial<PaymentFilter>) => numbersIn(filter).length > 0;

/** The sort keys come from the narrow table, whose indexes then give the order. */
const UNSEEN = `(
  SELECT * FROM unseen_approvals AS unseen, LATERAL (
    SELECT pos_id, order_no, status, stage, status_version, refunded_amount, currency, description,
           channel, approval_no, approved_at, expires_at
    FROM payments WHERE transaction_no = unseen.transaction_no OFFSET 0
  ) AS rest)`;

export const IS_UNSEEN = `status = 'APPROVED' AND
  (SELECT result_seen_at FROM poll_counts WHERE transaction_no = payments.transaction_no) IS NULL`;

const allOf = (...conditions: unknown[]) => conditions.filter(Boolean).join(' AND ') || 'true';

/** The rows that a filter matches, on any day, with the conditions that may be added. */
function matching(filter: PaymentFilter, ...more: unknown[]): string {
  const ofMerchant = filter.merchantId && 'merchant_id = :merchantId';
  let source = filter.unseen ? UNSEEN : 'payments';
  // OFFSET keeps the planner from walking a sorted index in search of a number.
  if (isByNumber(filter)) {
    // Tills use an order number again every day, and its index can pass over the other days.
    const inTime = filter.orderNo && filter.days && WITHIN_DAYS;
    const conditions = allOf(...numbersIn(filter), ofMerchant, inTime);
    source = `(SELECT * FROM payments WHERE ${conditions} OFFSET 0)`;
  }
  return `${source} AS payments WHERE ${allOf(
    // Given both, the planner would take them for independent, and expect next to nothing.
    (!filter.posId || filter.unseen) && ofMerchant,
    filter.posId && 'pos_id = :posId',
    filter.status && 'status = :status',
    filter.channel && 'channel = :channel',
    filter.unseen && IS_UNSEEN,
    ...more,
  )}`;
}

const ON_DAYS = 'local_day BETWEEN :from AND :to';
const BY_AMOUNT = 'ORDER BY amount DESC, transaction_no DESC';

function newestFirst(filter: PaymentFilter, { after }: Stretch): string {
  const { merchantId, days } = filter;
  // The index over all merchants is on this expression, so that no merchant's list can choose it.
  const indexed = (time: string) => (merchantId ? time : `${time} AT TIME ZONE 'UTC'`);
  const key = indexed('created_at');
  // One upper bound: given two, an index scan may start from the wrong one.
  const ends = [days && DAYS_END, after && ':afterValue::timestamptz'].filter(Boolean);
  const end = `(${indexed(`least(${ends.join()})`)}, :afterNo::text)`;
  const rows = matching(
    filter,
    days && `${key} >= ${indexed(DAYS_START)}`,
    ends.length > 0 && `(${key}, transaction_no) < ${end}`,
    days && days.zones.length > 1 && ON_DAYS,
  );
  return `SELECT * FROM ${rows} ORDER BY ${key} DESC, transaction_no DESC ${PAGE_LIMIT}`;
}

/** The indexes order one day by amount, so a longer list is merged from a page of each day. */
export const mergesDays = (filter: PaymentFilter) =>
  filter.sort === 'amount' &&
  filter.merchantId !== undefined &&
  filter.days?.from !== filter.days?.to &&
  !isByNumber(filter);

function largestFirst(filter: PaymentFilter, { after, floor }: Stretch): string {
  const pageWhere = (onDays: unknown) => {
    const rows = matching(
      filter,
      onDays,
      after && '(amount, transaction_no) < (:afterValue::bigint, :afterNo::text)',
      floor && '(amount, transaction_no) >= (:floorValue::bigint, :floorNo::text)',
    );
    return `SELECT * FROM ${rows} ${BY_AMOUNT} ${PAGE_LIMIT}`;
  };
  if (isByNumber(filter)) return pageWhere(filter.days && ON_DAYS);
  if (!filter.merchantId) {
    return pageWhere(`${ON_DAYS} AND created_at AT TIME ZONE 'UTC'
      BETWEEN (${DAYS_START} AT TIME ZONE 'UTC') AND (${DAYS_END} AT TIME ZONE 'UTC')`);
  }
  if (!mergesDays(filter)) return pageWhere('local_day = :from');
  return `
    SELECT page.* FROM (
      SELECT greatest(min(local_day), :from) AS first, least(max(local_day), :to) AS last,
             min(local_day) IS NOT NULL AS has_any
      FROM payments WHERE merchant_id = :merchantId
    ) AS span, generate_series(0, CASE WHEN has_any THEN last - first END) AS later,
    LATERAL (${pageWhere('local_day = first + later')}) AS page
    ${BY_AMOUNT} ${PAGE_LIMIT}`;
}

export function listPayments(session: Session, filter: PaymentFilter, stretch: Stretch) {
  const byAmount = filter.sort === 'amount';
  const { after: [afterValue, afterNo] = [0, ''], floor: [floorValue, floorNo] = [] } = stretch;
  return session.query<ListedPayment>(
    `SELECT ${SNAPSHOT_COLUMNS}, merchant_id AS "merchantId", description
     FROM (${(byAmount ? largestFirst : newestFirst)(filter, stretch)}) AS page`,
    {
      ...filter,
      ...filter.days,
      limit: stretch.limit,
      afterValue: byAmount ? afterValue : new Date(afterValue).toISOString(),
      afterNo,
      floorValue,
      floorNo,
    },
  );
}

/** Every `step`th place in a merged list. Read from floor to floor, no day is read in vain. */
export async function readFloors(session: Session, filter: PaymentFilter, step: number) {
  const rows = await session.query<{ amount: number; transactionNo: string }>(
    `SELECT amount, transaction_no AS "transactionNo" FROM (
       SELECT amount, transaction_no, row_number() OVER (${BY_AMOUNT}) AS place
       FROM ${matching(filter, ON_DAYS)}
     ) AS places WHERE place % :step = 0 ORDER BY place`,
    { ...filter, ...filter.days, step },
  );
  return rows.map(({ amount, transactionNo }): ListKey => [amount, transactionNo]);
}

export async function hasMoreThan(session: Session, filter: PaymentFilter, count: number) {
  const rows = await session.query(
    `SELECT FROM ${matching(filter, filter.days && ON_DAYS)} OFFSET :count LIMIT 1`,
    { ...filter, ...filter.days, count },
  );
  return rows.length > 0;
}
