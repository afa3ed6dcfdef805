-- A database of 0.1.0 has all of this already, from its migrations 4 to 9. Those are gone, because the
-- rest of them were functions, which are now in ../functions.

-- A NOTIFY holds a database-wide lock through its commit, so publishers must not all send one. A worker's
-- poll sets this sequence to 0, and only the publisher that then draws 1 notifies.
CREATE SEQUENCE IF NOT EXISTS outbox.doorbell MINVALUE 0 START 2;

DO $$ BEGIN
    -- A worker's hold on one queue row. Each carries its destination, so that the row is looked up by its
    -- whole primary key. Given one destination for all, the planner may read all of that destination's rows.
    CREATE TYPE outbox.lease AS (destination int, event_seq bigint, token bigint);

    CREATE TYPE outbox.verdict AS ENUM (
        'delivered',
        'retry',     -- failed, with attempts left
        'exhausted', -- failed, with none left
        'rejected',  -- this message can never succeed, which says nothing about the destination
        'gone'       -- the destination asks to be left alone
    );

    CREATE TYPE outbox.outcome AS (
        destination int,
        event_seq   bigint,
        token       bigint,
        attempt     int,
        -- Of the settings that the attempt used.
        version     int,
        verdict     outbox.verdict,
        retry_in_ms bigint,
        -- How long ago the attempt began: the worker's own clock is never stored.
        age_ms      int,
        duration_ms int,
        status      smallint,
        error       text,
        response    text
    );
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
