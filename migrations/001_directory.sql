-- Who may ask: channels, merchants and terminals.

-- Snapshots are written as JSON without escaping, so the ledger itself keeps ids plain.
CREATE DOMAIN short_id AS text COLLATE "C"
  CHECK (VALUE ~ '^[A-Za-z0-9][A-Za-z0-9._-]*$' AND length(VALUE) <= 16);
CREATE DOMAIN long_id AS text COLLATE "C"
  CHECK (VALUE ~ '^[A-Za-z0-9][A-Za-z0-9._-]*$' AND length(VALUE) <= 32);
CREATE DOMAIN currency_code AS text CHECK (VALUE ~ '^[A-Z]{3}$');

CREATE TABLE ledger (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  mode text CHECK (mode IN ('sandbox', 'live'))
);
INSERT INTO ledger DEFAULT VALUES;

-- Recovery from a crash empties an unlogged table, and a node then puts a new id in. Nothing else
-- tells of a crash of one server process, after which transaction ids may be given out again.
CREATE UNLOGGED TABLE ledger_run (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  id uuid NOT NULL DEFAULT gen_random_uuid()
);
INSERT INTO ledger_run DEFAULT VALUES;

-- `keys` is [{value, untilMs}]: a SHA-256 hash for merchants and terminals, the signing secret for
-- channels. `untilMs` is null until the key is rotated.

CREATE TABLE channels (
  channel_id short_id PRIMARY KEY,
  name text NOT NULL,
  notify_url text,
  keys jsonb NOT NULL,
  disabled boolean NOT NULL DEFAULT false,
  changed_xid xid8 NOT NULL DEFAULT pg_current_xact_id()
);

CREATE TABLE merchants (
  merchant_id short_id PRIMARY KEY,
  name text NOT NULL,
  channels text[] NOT NULL,
  currency currency_code NOT NULL,
  time_zone text NOT NULL,
  qr jsonb NOT NULL,
  keys jsonb NOT NULL,
  disabled boolean NOT NULL DEFAULT false,
  changed_xid xid8 NOT NULL DEFAULT pg_current_xact_id()
);

CREATE TABLE terminals (
  pos_id short_id PRIMARY KEY,
  merchant_id short_id NOT NULL REFERENCES merchants,
  name text,
  networks text[] NOT NULL DEFAULT '{}',
  network_writes boolean NOT NULL DEFAULT false,
  trace boolean NOT NULL DEFAULT false,
  keys jsonb NOT NULL,
  disabled boolean NOT NULL DEFAULT false,
  changed_xid xid8 NOT NULL DEFAULT pg_current_xact_id()
);

CREATE INDEX terminals_by_merchant ON terminals (merchant_id, pos_id);
CREATE INDEX channels_by_change ON channels (changed_xid);
CREATE INDEX merchants_by_change ON merchants (changed_xid);
CREATE INDEX terminals_by_change ON terminals (changed_xid);

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '%', TG_ARGV[0];
END $$;

CREATE FUNCTION note_directory_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.changed_xid := pg_current_xact_id();
  RETURN NEW;
END $$;

-- Nodes follow these tables by `changed_xid`, and would never hear of a row that vanished.
DO $$
DECLARE
  entry record;
BEGIN
  FOR entry IN
    VALUES ('channels', 'channel_id'), ('merchants', 'merchant_id'), ('terminals', 'pos_id')
  LOOP
    EXECUTE format(
      'CREATE TRIGGER note_change BEFORE UPDATE ON %1$I
         FOR EACH ROW EXECUTE FUNCTION note_directory_change();
       CREATE TRIGGER keep_id BEFORE UPDATE ON %1$I
         FOR EACH ROW WHEN (OLD.%2$I <> NEW.%2$I) EXECUTE FUNCTION refuse(''ids cannot change'');
       CREATE TRIGGER keep_rows BEFORE DELETE OR TRUNCATE ON %1$I
         EXECUTE FUNCTION refuse(''%1$s cannot be deleted: set disabled instead'')',
      entry.column1, entry.column2);
  END LOOP;
END $$;

-- A terminal's new merchant would see the payments of its old one.
CREATE TRIGGER keep_merchant BEFORE UPDATE ON terminals
  FOR EACH ROW WHEN (OLD.merchant_id <> NEW.merchant_id)
  EXECUTE FUNCTION refuse('a terminal cannot move to another merchant');
