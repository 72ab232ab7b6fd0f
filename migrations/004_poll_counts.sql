-- Polls are tallied in each process's memory, saved here as one row every few seconds, and folded
-- into `poll_counts` by a sweep.

CREATE TABLE poll_processes (
  id uuid PRIMARY KEY,
  -- A batch is inserted only if it advances this, so a retry after a lost reply is harmless.
  last_sequence bigint NOT NULL,
  saved_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE poll_batches (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  size integer NOT NULL,
  transaction_nos text[] NOT NULL,
  counts integer[] NOT NULL,
  -- 0 where the POS was not told a result.
  result_seen_ms bigint[] NOT NULL,
  saved_at timestamptz NOT NULL DEFAULT now()
);

-- A batch lives for seconds, and compressing it would cost more than writing it.
ALTER TABLE poll_batches
  ALTER transaction_nos SET STORAGE EXTERNAL,
  ALTER counts SET STORAGE EXTERNAL,
  ALTER result_seen_ms SET STORAGE EXTERNAL;

-- Narrow, and with room on each page, so that raising a count touches no index.
CREATE TABLE poll_counts (
  transaction_no text COLLATE "C" PRIMARY KEY,
  poll_count bigint NOT NULL,
  result_seen_at timestamptz(3)
) WITH (fillfactor = 70);
