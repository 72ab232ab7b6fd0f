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

-- Money that a channel must give back.
CREATE TABLE channel_orders (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  transaction_no text COLLATE "C" NOT NULL,
  channel_id text COLLATE "C" NOT NULL,
  approval_no text COLLATE "C" NOT NULL,
  amount money_amount NOT NULL,
  created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  UNIQUE (transaction_no, channel_id, approval_no)
);
