-- What lists need: each payment's local day, and an index for each question.

-- A node checks a zone against its own list, which may not be this server's.
ALTER TABLE merchants ADD CONSTRAINT merchants_known_time_zone
  CHECK (timestamptz '2000-01-01Z' AT TIME ZONE time_zone IS NOT NULL);

CREATE TRIGGER keep_time_zone BEFORE UPDATE ON merchants
  FOR EACH ROW WHEN (OLD.time_zone <> NEW.time_zone)
  EXECUTE FUNCTION refuse('a merchant''s time zone cannot change: its days are already counted');

-- An upgrade of the server may drop a zone's old name, and that must not fail a payment.
CREATE FUNCTION day_of(moment timestamptz, zone text) RETURNS date LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN (moment AT TIME ZONE coalesce(zone, 'UTC'))::date;
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN (moment AT TIME ZONE 'UTC')::date;
END $$;

-- Where daylight saving ends at 01:00, midnight comes twice, and AT TIME ZONE gives the second.
CREATE FUNCTION start_of(day date, zone text) RETURNS timestamptz LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  midnight timestamptz := day::timestamp AT TIME ZONE zone;
  hour_before timestamptz := midnight - interval '1 hour';
BEGIN
  RETURN CASE WHEN (hour_before AT TIME ZONE zone)::date = day THEN hour_before ELSE midnight END;
END $$;

-- The merchant's own day of creation. Only as an equality column can a day be read by amount.
ALTER TABLE payments ADD local_day date;

CREATE FUNCTION set_local_day() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  SELECT day_of(NEW.created_at, time_zone) INTO NEW.local_day
  FROM merchants WHERE merchant_id = NEW.merchant_id;
  RETURN NEW;
END $$;

CREATE TRIGGER set_local_day BEFORE INSERT OR UPDATE OF created_at, local_day ON payments
  FOR EACH ROW EXECUTE FUNCTION set_local_day();

UPDATE payments SET local_day = NULL;

-- Equality columns, then the sort order. Most payments are approved, so the merchant's own index
-- finds those well enough, and an approval is spared two entries.
CREATE INDEX payments_merchant_newest ON payments (merchant_id, created_at, transaction_no);
CREATE INDEX payments_merchant_amount ON payments (merchant_id, local_day, amount, transaction_no);

CREATE INDEX payments_terminal_newest ON payments (pos_id, created_at, transaction_no);
CREATE INDEX payments_terminal_amount ON payments (pos_id, local_day, amount, transaction_no);

CREATE INDEX payments_status_newest ON payments (merchant_id, status, created_at, transaction_no)
  WHERE status <> 'APPROVED';
CREATE INDEX payments_status_amount
  ON payments (merchant_id, status, local_day, amount, transaction_no) WHERE status <> 'APPROVED';

CREATE INDEX payments_channel_newest ON payments (merchant_id, channel, created_at, transaction_no)
  WHERE channel IS NOT NULL;
CREATE INDEX payments_channel_amount
  ON payments (merchant_id, channel, local_day, amount, transaction_no) WHERE channel IS NOT NULL;

-- For the administrator. On an expression, or the planner would walk it for one merchant's list
-- whenever its statistics say that today has few payments.
CREATE INDEX payments_newest ON payments ((created_at AT TIME ZONE 'UTC'), transaction_no);

CREATE INDEX payments_by_order ON payments (order_no, merchant_id, created_at);
CREATE INDEX payments_by_approval ON payments (approval_no) WHERE approval_no IS NOT NULL;
CREATE INDEX channel_events_refused_approvals ON channel_events (approval_no)
  WHERE type = 'approved' AND outcome <> 'applied';

-- Refunds are listed by merchant, and the query cache follows them by `changed_xid`.
ALTER TABLE channel_orders ADD merchant_id text COLLATE "C", ADD changed_xid xid8;

CREATE FUNCTION note_refund_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  SELECT merchant_id INTO NEW.merchant_id FROM payments WHERE transaction_no = NEW.transaction_no;
  NEW.changed_xid := pg_current_xact_id();
  RETURN NEW;
END $$;

CREATE TRIGGER note_refund_change
  BEFORE INSERT OR UPDATE OF refund_no, amount, state, created_at, settled_at ON channel_orders
  FOR EACH ROW WHEN (NEW.refund_no IS NOT NULL) EXECUTE FUNCTION note_refund_change();

UPDATE channel_orders SET state = state;

CREATE INDEX refunds_newest ON channel_orders (merchant_id, created_at, id)
  WHERE refund_no IS NOT NULL;
CREATE INDEX refunds_by_change ON channel_orders (changed_xid) WHERE changed_xid IS NOT NULL;

-- A deletion leaves no event, so the query cache hears of it as an edit of the merchant.
CREATE FUNCTION note_deleted_payments() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE merchants SET name = name WHERE merchant_id IN (SELECT merchant_id FROM deleted);
  RETURN NULL;
END $$;

CREATE TRIGGER note_deletion AFTER DELETE ON payments REFERENCING OLD TABLE AS deleted
  FOR EACH STATEMENT EXECUTE FUNCTION note_deleted_payments();
