-- 0.1.0's migrations 4 to 9 are gone, because they held little but functions, which are now in ../functions.
-- A new database gets the rest of them here, and one of 0.1.0 drops what has been replaced.

DROP TYPE IF EXISTS outbox.outcome, outbox.verdict, outbox.lease CASCADE;
DROP FUNCTION IF EXISTS outbox.claim(int, bigint, boolean, bigint, int, bigint, boolean),
                        outbox.is_leased(outbox.queue, int, bigint, bigint), outbox.wake_next(bigint[]), outbox.discard_newest(int),
                        outbox.due_destinations(text[]), outbox.append(text[], text[], json[], int);

-- A NOTIFY holds a database-wide lock through its commit, so publishers must not all send one. A worker's
-- poll sets this sequence to 0, and only the publisher that then draws 1 notifies.
CREATE SEQUENCE IF NOT EXISTS outbox.doorbell MINVALUE 0 START 2;

-- A pending row waits in one of these lines. `new` is read in the order of events, and the others by `due_at`.
--   due      retries, and rows that were given back or have waited for their key
--   replay   rows that an operator has replayed
--   suspect  rows that may be what kills their workers: see `record_losses`
--   new      rows that nothing has been written to since they were published
CREATE TYPE outbox.line AS ENUM ('due', 'replay', 'suspect', 'new');

-- How far someone has read events in the order of their numbers, which is not the order of their commits.
CREATE TYPE outbox.mark AS (
    -- All that had committed up to this number has been dealt with.
    after  bigint,
    -- The newest number that had been drawn.
    head   bigint,
    -- The transactions that were open, and for each a number that all its events come after.
    open   bigint[],
    floors bigint[]
);

-- All the deliveries of one destination that a worker has claimed.
CREATE TYPE outbox.lease AS (
    worker     uuid,
    -- The number of the worker's last report, so that one which arrives late changes nothing.
    report     bigint,
    until      timestamptz,
    event_seqs bigint[],
    key_hashes bigint[]
);

-- One row for each destination: where its lines start, and what is leased. A scan starts there, and so passes
-- no rows that an old snapshot keeps vacuum from removing. Whoever changes a row holds the destination's gate.
CREATE TABLE outbox.positions (
    destination int,
    -- Raised by every change: see `save_position`.
    turn        bigint DEFAULT 0,
    -- When a worker should next look, even if nothing is published.
    next_at     timestamptz,
    -- The start of the new line, and of each of the others.
    mark        outbox.mark NOT NULL DEFAULT (0, 0, '{}', '{}')::outbox.mark,
    due_from    timestamptz[] NOT NULL DEFAULT '{-infinity,-infinity,-infinity}',
    leases      outbox.lease[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (destination, turn)
) WITH (autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false, toast.vacuum_truncate = false);
ALTER TABLE outbox.positions ALTER leases SET STORAGE EXTERNAL;
CREATE INDEX positions_next ON outbox.positions (next_at) WHERE next_at IS NOT NULL;
INSERT INTO outbox.positions (destination, next_at, mark)
SELECT number, now(), (head, head, '{}', '{}')::outbox.mark
FROM outbox.destinations, (SELECT last_value - 1 + is_called::int AS head FROM outbox.events_seq_seq) drawn;

-- A lease lasts for 10 s from its last exchange, or from its worker's last check-in.
CREATE VIEW outbox.leases AS
SELECT d.number AS destination, l.worker, l.report,
       greatest(l.until, (SELECT seen_at + interval '10 s' FROM outbox.workers
                          WHERE id = l.worker AND l.until < now() + interval '5 s' AND seen_at < now() + interval '5 s')) AS until,
       l.event_seqs, l.key_hashes
FROM outbox.destinations d,
     LATERAL (SELECT leases FROM outbox.positions WHERE destination = d.number ORDER BY turn DESC LIMIT 1) p, unnest(p.leases) l;

-- Queue and history as one, for lists and for people with psql. Workers never read it.
CREATE OR REPLACE VIEW outbox.deliveries AS
SELECT destination, event_seq, published_at,
       CASE WHEN lease.is_live THEN 'delivering' ELSE state END AS state,
       CASE WHEN state = 'pending' AND NOT lease.is_live THEN due_at END AS next_attempt_at,
       NULL::timestamptz AS finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.queue q,
     LATERAL (SELECT state <> 'failed' AND EXISTS (
                  SELECT FROM outbox.leases l WHERE l.destination = q.destination AND q.event_seq = ANY (l.event_seqs) AND l.until > now())
              OFFSET 0) lease(is_live)
UNION ALL
SELECT destination, event_seq, published_at, state, NULL, finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.history;

-- A claim no longer writes to the row, so pages need no room for that.
DROP INDEX outbox.queue_due, outbox.queue_unheld_by_key, outbox.queue_stuck;
ALTER TABLE outbox.queue
    RESET (fillfactor), DROP lease_token, DROP lease_until,
    -- The rows of 0.1.0 all get this value, with no need to rewrite them.
    ADD line       outbox.line NOT NULL DEFAULT 'due',
    -- How many of the last attempts in a row were throttled, and how many were lost with their worker.
    ADD throttles  smallint NOT NULL DEFAULT 0,
    ADD losses     smallint NOT NULL DEFAULT 0,
    -- The time that the receiver asked us to wait for.
    ADD not_before timestamptz;
ALTER TABLE outbox.queue ALTER line SET DEFAULT 'new';
-- This now holds only for leased rows.
UPDATE outbox.queue SET resend = false WHERE resend;
-- A new row is in the primary key alone.
CREATE INDEX queue_due ON outbox.queue (destination, line, due_at) WHERE state = 'pending' AND line <> 'new';
CREATE INDEX queue_unheld_by_key ON outbox.queue (key_hash, event_seq) WHERE state <> 'held' AND line <> 'new' AND key_hash IS NOT NULL;
CREATE INDEX queue_by_state ON outbox.queue (destination, state, event_seq) WHERE state IN ('held', 'failed') OR line <> 'new';

-- What a worker is told of a claimed delivery that has been attempted before.
CREATE TYPE outbox.past AS (
    event_seq     bigint,
    attempt_count int,
    tries         smallint,
    throttles     smallint,
    last_status   smallint,
    is_suspect    boolean
);

-- A claim in the making, which the functions of one exchange hand to each other.
CREATE TYPE outbox.claiming AS (
    destination   int,
    ordered       boolean,
    -- How many more deliveries and bytes of payload the worker has room for, and how many of one key it may hold.
    wanted        int,
    bytes         bigint,
    run           int,
    -- What is leased to this worker, and to all others.
    own_seqs      bigint[],
    own_keys      bigint[],
    other_seqs    bigint[],
    other_keys    bigint[],
    -- How many at the end of `own_seqs` this exchange has added.
    claimed       int,
    -- As in the position.
    mark          outbox.mark,
    due_from      timestamptz[],
    -- When the first row of each line is due, in the order of `outbox.line`.
    first_due     timestamptz[],
    has_set_aside boolean,
    -- The results, which `exchange` explains.
    pasts         outbox.past[],
    untried_probe boolean,
    needed_bytes  int,
    rate          float8,
    start_at      timestamptz,
    next_at       timestamptz,
    suspect_at    timestamptz
);

-- What came of recording some attempts.
CREATE TYPE outbox.recorded AS (
    -- The deliveries that have left the queue, and those that stay.
    finished         bigint[],
    finished_keys    bigint[],
    oldest_finished  bigint,
    staying          bigint[],
    succeeded        int,
    -- The attempts after the last success that count toward the breaker, and whether all of them were refusals.
    failed_since     int,
    only_refused     boolean,
    -- The events that were throttled, and how long ago the latest of those attempts began.
    throttled        bigint[],
    throttled_age_ms int,
    -- How many deliveries are now `failed`, and whether the receiver asked for nothing more.
    given_up         int,
    gone             boolean
);

-- What an attempt says of its destination. The outbox crate's policy.rs explains these, and the next type.
CREATE TYPE outbox.signal AS ENUM ('down', 'refusing', 'slow_down', 'gone');

CREATE TYPE outbox.attempt AS (
    destination int,
    event_seq   bigint,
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

DROP INDEX outbox.gates_with_chores;
ALTER TABLE outbox.gates
    DROP claimed_up_to,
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

-- Orders of 0.1.0 have no `confirmed_at` or `customer_metadata`. This column keeps what their events still tell of
-- the two, until the order's next step. The document stays as it is, because it must equal the order's last event.
ALTER TABLE outbox_shop.orders ADD COLUMN recovered json;

WITH own_events AS (
    -- Programs may publish under an order's key too, so its own events are known by their data.
    SELECT DISTINCT ON (key, type) key, type, data::text FROM outbox.events
    WHERE type IN ('order.created', 'order.confirmed') AND starts_with(data::text, '{"id":"' || key || '","status":"')
      AND strpos(data::text, '"cancelled_by":') > 0
    ORDER BY key, type, seq
), versions AS (
    SELECT o.id, confirmed.data AS confirmed,
           CASE WHEN starts_with(o.document::text, '{"id":"' || o.id || '","status":"reserved","version":1,')
                THEN o.document::text ELSE created.data END AS placed
    FROM outbox_shop.orders o
    LEFT JOIN own_events created ON created.key = o.id::text COLLATE "C" AND created.type = 'order.created'
    LEFT JOIN own_events confirmed ON confirmed.key = o.id::text COLLATE "C" AND confirmed.type = 'order.confirmed'
), facts AS MATERIALIZED (
    -- A document ends in its times. Counting quotes from the end, 2 is `updated_at`, 6 `created_at` and 14 `expires_at`.
    SELECT id, CASE WHEN split_part(confirmed, '"', -2) LIKE '____-__-__T%Z' THEN split_part(confirmed, '"', -2) END AS confirmed_at,
           -- Who placed an order was not stored. But a storefront's expires whole seconds after the microsecond at
           -- which it was placed, and a backend, which names a time of its own, cannot know that microsecond.
           CASE WHEN substr(split_part(placed, '"', -14), 20) = nullif(substr(split_part(placed, '"', -6), 20), '') THEN
               -- PostgreSQL cannot take JSON apart that holds \u0000, so \u is disguised meanwhile.
               replace(replace((replace(replace(placed, '~', '~0'), '\u', '\/~1')::json -> 'metadata')::text, '\/~1', '\u'), '~0', '~')
           END AS customer_metadata
    FROM versions
)
UPDATE outbox_shop.orders o
SET recovered = json_build_object('confirmed_at', confirmed_at, 'customer_metadata', customer_metadata::json)
FROM facts WHERE facts.id = o.id AND (confirmed_at IS NOT NULL OR customer_metadata <> '{}');

-- A replay of delivered events that is under way: the delivered events of each key that come after its number
-- in `afters` have yet to be queued again. Whoever changes a row holds the destination's gate.
CREATE TABLE outbox.replays (
    destination int PRIMARY KEY REFERENCES outbox.destinations,
    keys        text[] NOT NULL,
    afters      bigint[] NOT NULL
);

-- How far the clean-up has come, in one row. Each event with a key that it has removed had a number up to
-- `last_seq`, and had finished before `cutoff`.
CREATE TABLE outbox.cleaned (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    cutoff   timestamptz NOT NULL,
    last_seq bigint NOT NULL
);
-- 0.1.0 kept no such record, so any event so far may have been removed. The next clean-up gives the cutoff.
INSERT INTO outbox.cleaned (cutoff, last_seq) SELECT 'epoch', last_value - 1 + is_called::int FROM outbox.events_seq_seq;

-- The stored answer that shows a secret is written by the same transaction, and so has the same `created_at`.
ALTER TABLE outbox.signing_secrets ADD created_at timestamptz NOT NULL DEFAULT now();

-- 0.1.0 left every secret in its stored answer, as the last member. Only those that are current may stay.
WITH shown AS MATERIALIZED (
    SELECT key, created_at, substr(ending, 12, 50) AS secret
    FROM outbox.idempotency_keys, encode(substr(body, greatest(length(body) - 62, 1)), 'escape') ending
    WHERE ending ~ '^,"secret":"whsec_[A-Za-z0-9+/]{43}="\}$'
), current AS (
    UPDATE outbox.signing_secrets s SET created_at = shown.created_at FROM shown
    WHERE s.secret = shown.secret AND s.expires_at IS NULL
    RETURNING shown.key
)
UPDATE outbox.idempotency_keys SET body = substr(body, 1, length(body) - 63) || '}'::bytea
WHERE key = ANY (ARRAY(SELECT key FROM shown EXCEPT SELECT key FROM current));

-- It also kept a deleted destination's address and templates.
UPDATE outbox.destinations
SET definition = definition - '{url,headers,method,body,success_statuses,from,to,subject,text,html}'::text[]
WHERE deleted_at IS NOT NULL;
