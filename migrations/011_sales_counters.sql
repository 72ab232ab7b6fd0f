-- A trigger writes each movement of money into `sales_journal`, in the payment's transaction, and a
-- sweep moves the journal into `sales_counters`. A figure is the sum of both, so it is always exact,
-- and no approval ever waits for a counter's row.

-- What each of a payment's events adds to the figures. While a payment holds the customer's money,
-- an event takes back the previous state and adds the new one, which also covers edits by hand.
CREATE FUNCTION sales_of(number text) RETURNS TABLE (
  status_version integer, at timestamptz, channel text, approved_count integer,
  approved_amount bigint, reversed_amount bigint, refunded_amount bigint
) LANGUAGE sql STABLE AS $$
  WITH states AS NOT MATERIALIZED (
    SELECT status_version, at, amount, coalesce(channel, '(none)') AS channel,
           status IN ('APPROVED', 'REFUNDED') AS holds,
           CASE status WHEN 'REFUNDED' THEN amount ELSE refunded_amount END AS refunded
    FROM payment_events WHERE transaction_no = number
  )
  SELECT new.status_version, new.at, sale.channel, sale.count,
         sale.approved, sale.reversed, sale.refunded
  FROM states AS new
  LEFT JOIN LATERAL (
    SELECT * FROM states WHERE status_version = new.status_version - 1 LIMIT 1
  ) AS old ON true,
  LATERAL (VALUES
    (new.holds,                   new.channel,  1,  new.amount, 0,  new.refunded),
    (old.holds AND new.holds,     old.channel, -1, -old.amount, 0, -old.refunded),
    (old.holds AND NOT new.holds, old.channel,  0,  0, old.amount - old.refunded, 0)
  ) AS sale (applies, channel, count, approved, reversed, refunded)
  WHERE sale.applies
$$;

-- It holds a few seconds of sales, so it is read whole and needs no index.
CREATE TABLE sales_journal (
  transaction_no text COLLATE "C" NOT NULL,
  merchant_id text COLLATE "C" NOT NULL,
  pos_id text COLLATE "C" NOT NULL,
  at timestamptz NOT NULL,
  channel text COLLATE "C" NOT NULL,
  approved_count integer NOT NULL,
  approved_amount bigint NOT NULL,
  reversed_amount bigint NOT NULL,
  refunded_amount bigint NOT NULL
) WITH (vacuum_truncate = false); -- Truncating takes a lock that approvals would wait for.

CREATE FUNCTION record_sale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.status_version IS DISTINCT FROM OLD.status_version
     AND (NEW.status IN ('APPROVED', 'REFUNDED') OR OLD.status IN ('APPROVED', 'REFUNDED')) THEN
    INSERT INTO sales_journal
    SELECT NEW.transaction_no, NEW.merchant_id, NEW.pos_id, at, channel,
           approved_count, approved_amount, reversed_amount, refunded_amount
    FROM sales_of(NEW.transaction_no::text) WHERE status_version = NEW.status_version;
  END IF;
  RETURN NULL;
END $$;

-- Triggers fire in the order of their names, so these follow those that append the event.
CREATE TRIGGER record_sale_at_creation AFTER INSERT ON payments
  FOR EACH ROW WHEN (NEW.status IN ('APPROVED', 'REFUNDED')) EXECUTE FUNCTION record_sale();

-- It has no WHEN, which the server would parse again for every update.
CREATE TRIGGER record_sale
  AFTER UPDATE OF status, amount, refunded_amount, channel, created_at ON payments
  FOR EACH ROW EXECUTE FUNCTION record_sale();

INSERT INTO sales_journal
SELECT transaction_no, merchant_id, pos_id, at, sale.channel,
       approved_count, approved_amount, reversed_amount, sale.refunded_amount
FROM payments, sales_of(transaction_no::text) AS sale;

-- A sale counts three times: for its terminal and channel, for its channel over all terminals
-- (`pos_id` is '*'), and for its terminal over all channels (`channel` is '*').
CREATE TABLE sales_counters (
  merchant_id text COLLATE "C" NOT NULL,
  pos_id text COLLATE "C" NOT NULL,
  day date NOT NULL,
  channel text COLLATE "C" NOT NULL,
  approved_count bigint NOT NULL,
  approved_amount numeric NOT NULL,
  reversed_amount numeric NOT NULL,
  refunded_amount numeric NOT NULL,
  PRIMARY KEY (merchant_id, pos_id, day, channel)
);

CREATE INDEX sales_ranking ON sales_counters (merchant_id, day, (-approved_amount), pos_id)
  WHERE channel = '*' AND approved_count > 0;

-- The days whose counters hold sales of deleted payments. A recount would find less, so it skips them.
CREATE TABLE purged_days (
  merchant_id text COLLATE "C" NOT NULL,
  day date NOT NULL,
  PRIMARY KEY (merchant_id, day)
);

CREATE FUNCTION note_purged_days() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO purged_days
  SELECT merchant_id, day_of(at, time_zone) FROM merchants, sales_of(OLD.transaction_no::text)
  WHERE merchant_id = OLD.merchant_id
  ON CONFLICT DO NOTHING;
  RETURN OLD;
END $$;

-- Before each row, since the same statement may go on to delete the events.
CREATE TRIGGER note_purged_days BEFORE DELETE ON payments
  FOR EACH ROW EXECUTE FUNCTION note_purged_days();

-- Without its earlier events, a payment's next refund would be counted as a new sale.
CREATE FUNCTION keep_with_payment() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM payments WHERE transaction_no = OLD.transaction_no) THEN
    RAISE EXCEPTION 'an event cannot be deleted while its payment stays: delete the payment first';
  END IF;
  RETURN OLD;
END $$;

CREATE TRIGGER keep_with_payment BEFORE DELETE ON payment_events
  FOR EACH ROW EXECUTE FUNCTION keep_with_payment();

-- Every approval that its POS may not have been told of, with the columns that lists sort by. The
-- sweep adds each one that is still unseen, and drops it at `review_at` if it has been seen by then.
CREATE TABLE unseen_approvals (
  transaction_no text COLLATE "C" PRIMARY KEY,
  merchant_id text COLLATE "C" NOT NULL,
  created_at timestamptz(3) NOT NULL,
  local_day date,
  amount bigint NOT NULL,
  review_at timestamptz
);

CREATE INDEX unseen_newest ON unseen_approvals (merchant_id, created_at, transaction_no);
CREATE INDEX unseen_amount ON unseen_approvals (merchant_id, local_day, amount, transaction_no);
CREATE INDEX unseen_to_review ON unseen_approvals (review_at) WHERE review_at IS NOT NULL;
