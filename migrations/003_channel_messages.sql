-- Everything that channels have reported, with what came of it.
CREATE TABLE channel_events (
  id bigint GENERATED ALWAYS AS IDENTITY,
  transaction_no text COLLATE "C" NOT NULL,
  channel_id text COLLATE "C" NOT NULL,
  type text NOT NULL,
  approval_no text COLLATE "C",
  refund_no text COLLATE "C",
  amount bigint,
  outcome text NOT NULL,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  PRIMARY KEY (transaction_no, id)
);

-- Money that a channel must give back: a reversal of an approval, or a refund.
CREATE TABLE channel_orders (
  -- Also the order's webhook-id.
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  transaction_no text COLLATE "C" NOT NULL,
  channel_id text COLLATE "C" NOT NULL,
  approval_no text COLLATE "C" NOT NULL,
  -- Null for a reversal.
  refund_no text COLLATE "C",
  amount money_amount NOT NULL,
  state text NOT NULL DEFAULT 'PENDING' CHECK (state IN ('PENDING', 'SUCCEEDED', 'FAILED')),
  created_at timestamptz(3) NOT NULL DEFAULT clock_timestamp(),
  accepted_at timestamptz(3),
  settled_at timestamptz(3),
  -- When to send it next, or while `sending` the end of the sender's lease. Null once accepted.
  due_at timestamptz DEFAULT now(),
  sending boolean NOT NULL DEFAULT false,
  attempts integer NOT NULL DEFAULT 0,
  last_error text,
  UNIQUE (transaction_no, refund_no)
);

CREATE UNIQUE INDEX channel_orders_one_reversal
  ON channel_orders (transaction_no, channel_id, approval_no) WHERE refund_no IS NULL;
CREATE INDEX channel_orders_due ON channel_orders (channel_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX channel_orders_open ON channel_orders (created_at, id) WHERE state = 'PENDING';

-- A channel reported the opposite of a refund's final result.
CREATE TABLE contradictions (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  order_id uuid NOT NULL UNIQUE REFERENCES channel_orders,
  created_at timestamptz(3) NOT NULL DEFAULT clock_timestamp()
);

-- What administrators made of overdue orders and contradictions.
CREATE TABLE resolutions (
  attention_id uuid PRIMARY KEY,
  transaction_no text COLLATE "C" NOT NULL,
  result text NOT NULL,
  note text NOT NULL,
  at timestamptz NOT NULL DEFAULT clock_timestamp()
);

CREATE INDEX resolutions_by_payment ON resolutions (transaction_no);

CREATE TRIGGER keep_resolutions BEFORE UPDATE OR DELETE OR TRUNCATE ON resolutions
  EXECUTE FUNCTION refuse('resolutions cannot be changed');

-- The sandbox's scenarios that go on after a payment's result. Empty in a live database.
CREATE INDEX payments_sandbox_sequels ON payments (expires_at)
  WHERE amount % 100 IN (3, 4) AND 'sandbox' = ANY (channels);
