-- 0.1.0's migrations 4 to 9 are gone, because they held little but functions, which are now in ../functions.
-- A new database gets the rest of them here, and one of 0.1.0 drops what has been replaced.

DROP TYPE IF EXISTS outbox.outcome, outbox.verdict CASCADE;
DROP FUNCTION IF EXISTS outbox.claim(int, bigint, boolean, bigint, int, bigint, boolean),
                        outbox.append(text[], text[], json[], int);

-- A NOTIFY holds a database-wide lock through its commit, so publishers must not all send one. A worker's
-- poll sets this sequence to 0, and only the publisher that then draws 1 notifies.
CREATE SEQUENCE IF NOT EXISTS outbox.doorbell MINVALUE 0 START 2;

DO $$ BEGIN
    -- A worker's hold on one queue row. Each carries its destination, so that the row is looked up by its
    -- whole primary key. Given one destination for all, the planner may read all of that destination's rows.
    CREATE TYPE outbox.lease AS (destination int, event_seq bigint, token bigint);
EXCEPTION WHEN duplicate_object THEN
END $$;

-- Queue and history as one, for lists and for people with psql. Workers never read it.
CREATE OR REPLACE VIEW outbox.deliveries AS
SELECT destination, event_seq, published_at,
       CASE WHEN lease_until > now() THEN 'delivering' ELSE state END AS state,
       CASE WHEN state = 'pending' AND NOT coalesce(lease_until > now(), false) THEN due_at END AS next_attempt_at,
       NULL::timestamptz AS finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.queue
UNION ALL
SELECT destination, event_seq, published_at, state, NULL, finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.history;

-- What a worker is told of a delivery that it has claimed.
CREATE TYPE outbox.claimed AS (
    event_seq     bigint,
    attempt_count int,
    tries         smallint,
    throttles     smallint,
    last_status   smallint,
    is_suspect    boolean
);

-- What an attempt says of its destination. The outbox crate's policy.rs explains these, and the next type.
CREATE TYPE outbox.signal AS ENUM ('down', 'refusing', 'slow_down', 'gone');

CREATE TYPE outbox.attempt AS (
    destination int,
    event_seq   bigint,
    token       bigint,
    number      int,
    -- Of the settings that the attempt used.
    version     int,
    -- What becomes of the delivery.
    state       outbox.delivery_state,
    tries       smallint,
    throttles   smallint,
    backoff_ms  bigint,
    asked_ms    bigint,
    signal      outbox.signal,
    -- How long ago the attempt began: the worker's own clock is never stored.
    age_ms      int,
    duration_ms int,
    status      smallint,
    error       text,
    response    text
);

ALTER TABLE outbox.queue
    -- How many of the last attempts in a row were throttled, and how many were lost with their worker.
    ADD throttles  smallint NOT NULL DEFAULT 0,
    ADD losses     smallint NOT NULL DEFAULT 0,
    -- The time that the receiver asked us to wait for.
    ADD not_before timestamptz;

ALTER TABLE outbox.gates
    -- How many probes have been sent since the destination went down, and when it last came back.
    ADD probes          int NOT NULL DEFAULT 0,
    ADD recovered_at    timestamptz,
    -- The rate that the destination was last slowed to, and when. It rises again from there.
    ADD slowed_to       float8,
    ADD slowed_at       timestamptz,
    -- The event that was last throttled, until ten have been delivered since; and how many have been.
    ADD throttled_seq   bigint,
    ADD delivered_since int NOT NULL DEFAULT 0,
    -- When an operator last overruled the waits that the receiver had asked for.
    ADD overruled_at    timestamptz;
