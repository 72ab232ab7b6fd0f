// A list as it is usually written: join, count, offset. It may use every index that ours has.
const CONDITIONS = {
  posId: 'payments.pos_id = :posId',
  status: 'status = :status',
  channel: 'channel = :channel',
  orderNo: 'order_no = :orderNo',
  approvalNo: 'approval_no = :approvalNo',
  unseen: "status = 'APPROVED' AND result_seen_at IS NULL",
};

function naiveList(session, filter, offset, limit) {
  const conditions = Object.keys(CONDITIONS).filter((name) => filter[name]);
  return session.query(
    `SELECT payments.*, terminals.name, count(*) OVER () AS total
     FROM payments JOIN terminals USING (pos_id) LEFT JOIN poll_counts USING (transaction_no)
     WHERE payments.merchant_id = :merchantId
       AND created_at >= :from::timestamp AT TIME ZONE :zone
       AND created_at < (:to::date + 1)::timestamp AT TIME ZONE :zone
       ${conditions.map((name) => `AND ${CONDITIONS[name]}`).join(' ')}
     ORDER BY ${filter.sort === 'amount' ? 'amount' : 'created_at'} DESC, transaction_no DESC
     OFFSET :offset LIMIT :limit`,
    { ...filter, ...filter.days, zone: filter.days.zones[0], offset, limit },
  );
}

module.exports = { naiveList };
