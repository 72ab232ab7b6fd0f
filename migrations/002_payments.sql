CREATE DOMAIN transaction_number AS text COLLATE "C" CHECK (VALUE ~ '^[0-9]{20}$');
CREATE DOMAIN payment_status AS text CHECK (VALUE IN
  ('PENDING', 'APPROVED', 'DECLINED', 'EXPIRED', 'CANCELED', 'REVERSED', 'REFUNDED'));
CREATE DOMAIN payment_stage AS text CHECK (VALUE IN
  ('ISSUED', 'SCANNED', 'AUTHORIZING', 'APPROVED', 'CONFIRMED', 'CLOSED'));
CREATE DOMAIN money_amount AS bigint CHECK (VALUE BETWEEN 1 AND 999999999999);

-- No foreign key to the merchant or terminal: those rows are never deleted, and each check would
-- lock a row that all of a large merchant's sales share.
CREATE TABLE payments (
  transaction_no transaction_number PRIMARY KEY,
  merchant_id short_id NOT NULL,
  pos_id short_id NOT NULL,
  order_no long_id NOT NULL,
  status payment_status NOT NULL DEFAULT 'PENDING',
  stage payment_stage NOT NULL DEFAULT 'ISSUED',
  status_version integer NOT NULL DEFAULT 1,
  amount money_amount NOT NULL,
  refunded_amount bigint NOT NULL DEFAULT 0 CHECK (refunded_amount BETWEEN 0 AND amount),
  currency currency_code NOT NULL,
  description text,
  -- The channels that may report on this payment, fixed when it is created.
  channels text[] NOT NULL,
  channel short_id,
  approval_no long_id,
  created_at timestamptz(3) NOT NULL,
  approved_at timestamptz(3),
  expires_at timestamptz(3) NOT NULL
);

CREATE INDEX payments_pending ON payments (expires_at) WHERE status = 'PENDING';

-- Every state that a payment has had: the audit trail, and the outbox that the relay follows.
CREATE TABLE payment_events (
  transaction_no text COLLATE "C" NOT NULL,
  status_version integer NOT NULL,
  status text NOT NULL,
  stage text NOT NULL,
  amount bigint NOT NULL,
  refunded_amount bigint NOT NULL,
  channel text,
  approval_no text,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  PRIMARY KEY (transaction_no, status_version)
);

CREATE INDEX payment_events_by_xid ON payment_events (xid);

-- An order number names its payment only for a while, so it is not a key of `payments`.
CREATE TABLE order_numbers (
  pos_id text COLLATE "C" NOT NULL,
  order_no text COLLATE "C" NOT NULL,
  -- Null bars the number: it was cancelled before it was created.
  transaction_no text COLLATE "C",
  held_until timestamptz NOT NULL,
  PRIMARY KEY (pos_id, order_no)
);

CREATE INDEX order_numbers_by_lapse ON order_numbers (held_until);

CREATE FUNCTION raise_status_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  -- The first two make the cache key, and the deadline is the key's expiry.
  IF (NEW.transaction_no, NEW.pos_id, NEW.merchant_id, NEW.expires_at)
     IS DISTINCT FROM (OLD.transaction_no, OLD.pos_id, OLD.merchant_id, OLD.expires_at) THEN
    RAISE EXCEPTION 'a payment''s transaction_no, pos_id, merchant_id and expires_at cannot change';
  END IF;

  -- An operator who sets only the status gets the stage and the time that go with it.
  NEW.stage := CASE
    WHEN NEW.status = 'PENDING' AND NEW.stage IN ('SCANNED', 'AUTHORIZING') THEN NEW.stage
    WHEN NEW.status = 'PENDING' THEN 'ISSUED'
    WHEN NEW.status = 'APPROVED' AND NEW.stage = 'CONFIRMED' THEN NEW.stage
    WHEN NEW.status = 'APPROVED' THEN 'APPROVED'
    ELSE 'CLOSED'
  END;
  IF NEW.status = 'APPROVED' THEN
    NEW.approved_at := coalesce(NEW.approved_at, clock_timestamp());
  END IF;

  NEW.status_version := OLD.status_version;
  IF (NEW.order_no, NEW.status, NEW.stage, NEW.amount, NEW.refunded_amount, NEW.currency,
      NEW.channel, NEW.approval_no, NEW.created_at, NEW.approved_at)
     IS DISTINCT FROM
     (OLD.order_no, OLD.status, OLD.stage, OLD.amount, OLD.refunded_amount, OLD.currency,
      OLD.channel, OLD.approval_no, OLD.created_at, OLD.approved_at) THEN
    NEW.status_version := OLD.status_version + 1;
  END IF;
  RETURN NEW;
END $$;

CREATE FUNCTION append_payment_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO payment_events
    (transaction_no, status_version, status, stage, amount, refunded_amount, channel, approval_no)
  VALUES
    (NEW.transaction_no, NEW.status_version, NEW.status, NEW.stage, NEW.amount,
     NEW.refunded_amount, NEW.channel, NEW.approval_no);
  RETURN NULL;
END $$;

CREATE TRIGGER raise_version BEFORE UPDATE ON payments
  FOR EACH ROW EXECUTE FUNCTION raise_status_version();

CREATE TRIGGER record_creation AFTER INSERT ON payments
  FOR EACH ROW EXECUTE FUNCTION append_payment_event();

CREATE TRIGGER record_change AFTER UPDATE ON payments
  FOR EACH ROW WHEN (OLD.status_version <> NEW.status_version)
  EXECUTE FUNCTION append_payment_event();

-- The relay cannot carry a deletion. The minute allows for a Redis clock that runs behind.
CREATE TRIGGER keep_while_cached BEFORE DELETE ON payments
  FOR EACH ROW WHEN (OLD.expires_at + interval '1 minute' > clock_timestamp())
  EXECUTE FUNCTION refuse('a payment cannot be deleted until a minute after its deadline');

CREATE TRIGGER keep_rows BEFORE TRUNCATE ON payments
  EXECUTE FUNCTION refuse('payments cannot be truncated');

CREATE TRIGGER keep_events BEFORE UPDATE OR TRUNCATE ON payment_events
  EXECUTE FUNCTION refuse('payment events cannot be changed');

CREATE TRIGGER keep_until_relayed BEFORE DELETE ON payment_events
  FOR EACH ROW WHEN (OLD.at + interval '1 hour' > clock_timestamp())
  EXECUTE FUNCTION refuse('a payment event cannot be deleted in its first hour');
