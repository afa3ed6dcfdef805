CREATE TABLE outbox.destinations (
    -- The narrow key that queue and history rows carry; users see `id`.
    number                int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id                    uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    -- The destination as the API takes it, with defaults filled in.
    definition            jsonb NOT NULL,
    name                  text NOT NULL GENERATED ALWAYS AS (definition ->> 'name') STORED,
    kind                  text NOT NULL GENERATED ALWAYS AS (definition ->> 'kind') STORED,
    ordered               boolean NOT NULL GENERATED ALWAYS AS ((definition ->> 'ordered')::boolean) STORED,
    rate_per_second       float8 GENERATED ALWAYS AS ((definition ->> 'rate_per_second')::float8) STORED,
    breaker_threshold     int GENERATED ALWAYS AS ((definition ->> 'breaker_threshold')::int) STORED,
    -- Raised by every change, which is how workers know to reload.
    version               int NOT NULL DEFAULT 1,
    created_at            timestamptz NOT NULL DEFAULT now(),
    updated_at            timestamptz NOT NULL DEFAULT now(),
    deleted_at            timestamptz
);
CREATE UNIQUE INDEX destinations_name ON outbox.destinations (lower(name)) WHERE deleted_at IS NULL;
CREATE INDEX destinations_deleted ON outbox.destinations (number) WHERE deleted_at IS NOT NULL;

CREATE TABLE outbox.signing_secrets (
    destination int REFERENCES outbox.destinations,
    secret      text,
    -- Set when the secret is rotated out.
    expires_at  timestamptz,
    PRIMARY KEY (destination, secret)
);

-- A destination's `event_types` as LIKE patterns, filed under their first segment ('*' for all).
-- At most one row of a destination matches any event.
CREATE TABLE outbox.subscriptions (
    root        text COLLATE "C",
    destination int REFERENCES outbox.destinations,
    patterns    text[] NOT NULL,
    PRIMARY KEY (root, destination)
);

-- Whoever changes a destination's queue rows holds the lock on its row here first. Publishers only
-- add rows, and need no lock.
CREATE TABLE outbox.gates (
    destination          int PRIMARY KEY REFERENCES outbox.destinations,
    paused_at            timestamptz,
    pause_reason         text,
    down_since           timestamptz,
    -- True from going down until the next success, even if an operator resets the breaker between.
    awaiting_recovery    boolean NOT NULL DEFAULT false,
    failure_streak       int NOT NULL DEFAULT 0,
    -- The next free slot under the rate limit or, while the destination is down, the next probe.
    next_send_at         timestamptz NOT NULL DEFAULT now(),
    -- Set while retries scheduled before this time are still being made due.
    backoff_cleared_at   timestamptz,
    unreported_failures  int NOT NULL DEFAULT 0,
    next_report_at       timestamptz NOT NULL DEFAULT now(),
    -- On an ordered destination, no event beyond this one has ever been claimed.
    claimed_up_to        bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);
CREATE INDEX gates_with_chores ON outbox.gates (destination) WHERE backoff_cleared_at IS NOT NULL OR unreported_failures > 0;

CREATE TABLE outbox.events (
    seq          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A UUIDv7 of `published_at`, so that this index also finds events by time.
    id           uuid NOT NULL UNIQUE,
    published_at timestamptz NOT NULL,
    type         text COLLATE "C" NOT NULL,
    key          text COLLATE "C",
    -- Each of these has exactly one row for the event, in the queue or in the history.
    destinations int[] NOT NULL,
    data         json NOT NULL
);
CREATE INDEX events_by_key ON outbox.events (key, seq) WHERE key IS NOT NULL;
CREATE INDEX events_by_type ON outbox.events (lower(type), seq);

DO $$ BEGIN
    ALTER TABLE outbox.events ALTER data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- A server built without lz4 keeps the slower default.
END $$;

-- `delivering` is not stored: it is a pending row under a live lease.
CREATE TYPE outbox.delivery_state AS ENUM ('pending', 'held', 'delivering', 'delivered', 'failed', 'discarded');

-- Unfinished deliveries. The lease columns are in no index and pages are left half empty, so a claim
-- rewrites a row in place and touches no index.
CREATE TABLE outbox.queue (
    event_seq        bigint NOT NULL,
    published_at     timestamptz NOT NULL,
    due_at           timestamptz NOT NULL,
    destination      int NOT NULL,
    payload_bytes    int NOT NULL,
    -- The event's key and the destination, hashed. A collision could only order two keys together.
    key_hash         bigint,
    lease_token      bigint,
    lease_until      timestamptz,
    state            outbox.delivery_state NOT NULL DEFAULT 'pending',
    attempt_count    int NOT NULL DEFAULT 0,
    -- Attempts since the last replay: what the retry limit counts.
    tries            smallint NOT NULL DEFAULT 0,
    -- An earlier event of the key was replayed while this one was being sent, so it must go again.
    resend           boolean NOT NULL DEFAULT false,
    last_attempt_at  timestamptz,
    last_duration_ms int,
    last_status      smallint,
    last_error       text,
    last_response    text,
    PRIMARY KEY (destination, event_seq)
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0,
        -- Truncating takes an exclusive lock, which would stall publishers.
        vacuum_truncate = false);
CREATE INDEX queue_due ON outbox.queue (destination, due_at) WHERE state = 'pending';
CREATE INDEX queue_unheld_by_key ON outbox.queue (key_hash, event_seq) WHERE state <> 'held' AND key_hash IS NOT NULL;
CREATE INDEX queue_held_by_key ON outbox.queue (key_hash, event_seq) WHERE state = 'held' AND key_hash IS NOT NULL;
CREATE INDEX queue_stuck ON outbox.queue (destination, state, event_seq) WHERE state IN ('held', 'failed');
CREATE INDEX queue_attempted ON outbox.queue (destination, last_status, event_seq) INCLUDE (last_error, state)
    WHERE attempt_count > 0;

-- Delivered and discarded deliveries.
CREATE TABLE outbox.history (
    event_seq        bigint NOT NULL,
    published_at     timestamptz NOT NULL,
    finished_at      timestamptz NOT NULL,
    destination      int NOT NULL,
    state            outbox.delivery_state NOT NULL,
    last_attempt_at  timestamptz,
    attempt_count    int NOT NULL,
    last_duration_ms int,
    last_status      smallint,
    last_error       text,
    last_response    text,
    PRIMARY KEY (destination, event_seq)
);
CREATE INDEX history_by_status ON outbox.history (destination, last_status, event_seq) WHERE last_status IS NOT NULL;
CREATE INDEX history_discarded ON outbox.history (destination, event_seq) WHERE state = 'discarded';

-- A delivery's latest attempt is on its own row, and moves here when the next is recorded. Most
-- deliveries have one attempt, and so never write to this table.
CREATE TABLE outbox.earlier_attempts (
    event_seq   bigint,
    destination int,
    number      int,
    started_at  timestamptz NOT NULL,
    duration_ms int NOT NULL,
    status      smallint,
    error       text,
    response    text,
    PRIMARY KEY (event_seq, destination, number)
);

-- Attempts by the minute, for drain rates and charts.
CREATE TABLE outbox.activity (
    minute      timestamptz,
    destination int,
    first_at    timestamptz NOT NULL,
    succeeded   bigint NOT NULL,
    failed      bigint NOT NULL,
    duration_ms bigint NOT NULL,
    PRIMARY KEY (minute, destination)
) WITH (fillfactor = 70);
