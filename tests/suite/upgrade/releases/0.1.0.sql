SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA outbox;
CREATE SCHEMA outbox_shop;
CREATE TYPE outbox.delivery_state AS ENUM (
    'pending',
    'held',
    'delivering',
    'delivered',
    'failed',
    'discarded'
);
CREATE TYPE outbox.lease AS (
	destination integer,
	event_seq bigint,
	token bigint
);
CREATE TYPE outbox.verdict AS ENUM (
    'delivered',
    'retry',
    'exhausted',
    'rejected',
    'gone'
);
CREATE TYPE outbox.outcome AS (
	destination integer,
	event_seq bigint,
	token bigint,
	attempt integer,
	version integer,
	verdict outbox.verdict,
	retry_in_ms bigint,
	age_ms integer,
	duration_ms integer,
	status smallint,
	error text,
	response text
);
CREATE TYPE outbox.role AS ENUM (
    'storefront',
    'backend',
    'operator',
    'admin'
);
CREATE TYPE outbox_shop.order_status AS ENUM (
    'reserved',
    'confirmed',
    'fulfilled',
    'cancelled'
);
CREATE FUNCTION outbox.announce(about integer, type text, summary text, count integer DEFAULT NULL::integer) RETURNS void
    LANGUAGE sql
    AS $$
    SELECT outbox.append(ARRAY[type], ARRAY[d.id::text], ARRAY[json_build_object(
               'destination_id', d.id, 'destination', d.name, 'summary', d.name || ' ' || summary, 'count', count)], about)
    FROM outbox.destinations d WHERE d.number = about
$$;
CREATE FUNCTION outbox.append(types text[], keys text[], payloads json[], about integer DEFAULT 0) RETURNS uuid[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    moment   timestamptz := clock_timestamp();
    -- Randomness is slow to draw, so one call's ids count up from one random UUIDv7.
    id_head  text := left(outbox.first_uuid_at(moment)::text, 19);
    -- The variant bits 10, a zero that leaves room to count, and 61 random bits.
    id_tail  bigint := uuid_hash_extended(gen_random_uuid(), 0) & x'1fffffffffffffff'::bigint | x'8000000000000000'::bigint;
    ids      uuid[] := '{}';
    reached  int[];
    missing  bigint;
BEGIN
    FOR number IN 1..cardinality(types) LOOP
        ids[number] := id_head || to_hex(id_tail + number);
    END LOOP;
    WITH published AS (
        INSERT INTO outbox.events (id, published_at, type, key, data, destinations)
        SELECT e.id, moment, e.type, e.key, e.data,
               ARRAY(SELECT s.destination FROM outbox.subscriptions s
                     WHERE s.root IN (split_part(lower(e.type), '.', 1),
                                      CASE WHEN NOT starts_with(e.type, 'outboxd.') THEN '*' END)
                       AND lower(e.type) LIKE ANY (s.patterns) AND s.destination <> about)
        FROM (SELECT unnest(ids), unnest(types COLLATE "C"), unnest(keys), unnest(payloads)) e(id, type, key, data)
        RETURNING seq, key, destinations, octet_length(data::text) AS bytes
    ), queued AS (
        INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, key_hash)
        SELECT destination, seq, moment, moment, bytes, hashtextextended(key, destination)
        FROM (SELECT seq, key, bytes, unnest(destinations) AS destination FROM published) fanned
        RETURNING 1
    )
    SELECT max(destinations),
           cardinality(ids) - count(*) + coalesce(sum(cardinality(destinations)), 0) - (SELECT count(*) FROM queued)
    INTO reached, missing FROM published;
    IF missing > 0 THEN
        RAISE 'outbox.append: % events and deliveries were not written', missing;
    END IF;
    IF reached <> '{}' THEN
        IF nextval('outbox.doorbell') = 1 THEN
            -- A payload must stay under 8000 bytes. The poll that follows finds the rest.
            PERFORM pg_notify('outboxd', array_to_string(reached[:500], ','));
        END IF;
    END IF;
    RETURN ids;
END $$;
CREATE FUNCTION outbox.claim(target integer, frontier bigint, ordered boolean, token bigint, wanted integer, bytes bigint, untried_only boolean, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT more boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
    -- Parking a long run of one key must neither hold the gate for long nor keep other keys waiting. So
    -- the scan widens up to this, and then makes one last pass over the far end of the run.
    widest CONSTANT int := 4000;
    moment  timestamptz := clock_timestamp();
    scan    int := wanted;
    far_end timestamptz;
    scanned int;
    behind  tid[];
    free    tid[];
    sizes   int[];
    offered bigint;
    newest  bigint;
BEGIN
    LOOP
        SELECT count(*), array_agg(ctid) FILTER (WHERE blocker < event_seq), array_agg(ctid) FILTER (WHERE blocker IS NULL),
               array_agg(payload_bytes) FILTER (WHERE blocker IS NULL), sum(payload_bytes) FILTER (WHERE blocker IS NULL)
        INTO scanned, behind, free, sizes, offered
        FROM (
            -- A blocker is an earlier row of the key, or a later one that is being sent because this
            -- one committed late or was replayed. Only the first kind will wake a parked row.
            -- Without the frontier, looking for the second kind would read the key's whole backlog.
            SELECT c.*, CASE WHEN ordered THEN (
                SELECT b.event_seq FROM outbox.queue b
                WHERE b.key_hash = c.key_hash AND b.state <> 'held' AND b.event_seq <= greatest(c.event_seq, frontier)
                  AND (b.event_seq < c.event_seq OR b.lease_until > moment)
                ORDER BY b.event_seq LIMIT 1) END AS blocker
            FROM (SELECT q.ctid, q.event_seq, q.key_hash, q.payload_bytes FROM outbox.queue q
                  WHERE q.destination = target AND q.state = 'pending'
                    AND q.due_at > coalesce(far_end, '-infinity') AND q.due_at <= moment
                    AND (q.lease_until IS NULL OR q.lease_until <= moment) AND (q.tries = 0 OR NOT untried_only)
                  ORDER BY q.due_at LIMIT scan FOR UPDATE SKIP LOCKED) c
            OFFSET 0) judged;
        IF behind IS NOT NULL THEN
            UPDATE outbox.queue SET state = 'held', lease_token = NULL, lease_until = NULL, resend = false
            WHERE ctid = ANY (behind);
        END IF;
        IF offered > bytes THEN
            free := ARRAY(SELECT id FROM (SELECT id, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before
                                          FROM unnest(free, sizes) f(id, size)) f WHERE before < bytes);
        END IF;
        IF cardinality(free) > 0 THEN
            WITH leased AS (
                UPDATE outbox.queue q SET lease_token = token, lease_until = moment + interval '10 s', resend = false
                WHERE ctid = ANY (free[:wanted])
                RETURNING q.event_seq, q.attempt_count, q.tries, q.payload_bytes
            )
            SELECT seqs || array_agg(event_seq), attempt_counts || array_agg(attempt_count), claim.tries || array_agg(leased.tries),
                   wanted - count(*), bytes - sum(payload_bytes), max(event_seq)
            INTO seqs, attempt_counts, tries, wanted, bytes, newest FROM leased;
            IF ordered AND newest > frontier THEN
                -- With room to spare, so that few claims write it.
                frontier := newest + 1000;
                UPDATE outbox.gates SET claimed_up_to = frontier WHERE destination = target;
            END IF;
        END IF;
        more := wanted = 0 OR bytes <= 0 OR far_end IS NOT NULL;
        EXIT WHEN more OR scanned < scan;
        IF scan = widest THEN
            far_end := coalesce((SELECT due_at FROM outbox.queue WHERE destination = target AND state = 'pending' AND due_at <= moment
                                 ORDER BY due_at DESC OFFSET widest LIMIT 1), '-infinity');
        END IF;
        scan := least(scan * 8, widest);
    END LOOP;
END $$;
CREATE FUNCTION outbox.claim_keys(keys uuid[]) RETURNS TABLE(locked boolean, fingerprint uuid, status smallint, body bytea)
    LANGUAGE plpgsql
    AS $$
DECLARE
    got boolean[] := ARRAY(SELECT pg_try_advisory_xact_lock(uuid_hash_extended(key, 0)) FROM unnest(keys) key);
BEGIN
    RETURN QUERY
    SELECT wanted.got, stored.fingerprint, stored.status, stored.body
    FROM unnest(keys, got) WITH ORDINALITY wanted(key, got, position)
    LEFT JOIN LATERAL (SELECT * FROM outbox.idempotency_keys k WHERE k.key = wanted.key LIMIT 1) stored ON true
    ORDER BY wanted.position;
END $$;
CREATE FUNCTION outbox.clear_backoff(target integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    batch CONSTANT int := 2000;
    moment  timestamptz := clock_timestamp();
    cleared timestamptz := (SELECT backoff_cleared_at FROM outbox.gates WHERE destination = target);
    moved   int;
BEGIN
    UPDATE outbox.queue SET due_at = moment
    WHERE ctid = ANY (ARRAY(
        SELECT q.ctid FROM outbox.queue q
        WHERE q.destination = target AND q.state = 'pending' AND q.due_at > moment AND q.last_attempt_at <= cleared
        ORDER BY q.due_at LIMIT batch));
    GET DIAGNOSTICS moved = ROW_COUNT;
    IF moved < batch THEN
        UPDATE outbox.gates SET backoff_cleared_at = NULL WHERE destination = target;
    END IF;
END $$;
CREATE FUNCTION outbox.discard(target integer, seqs bigint[]) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
    freed     bigint[];
    discarded int;
BEGIN
    WITH gone AS (
        DELETE FROM outbox.queue
        WHERE ctid = ANY (ARRAY(
            SELECT (SELECT q.ctid FROM outbox.queue q WHERE q.destination = target AND q.event_seq = seq)
            FROM unnest(seqs) seq))
        RETURNING *
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_error, last_response)
        SELECT destination, event_seq, published_at, clock_timestamp(), 'discarded', attempt_count,
               last_attempt_at, last_duration_ms, last_status, last_error, last_response
        FROM gone
    )
    -- A held row frees nothing: whatever held it holds the later ones too.
    SELECT array_agg(key_hash) FILTER (WHERE state <> 'held'), count(*) INTO freed, discarded FROM gone;
    PERFORM outbox.wake_next(freed);
    RETURN discarded;
END $$;
CREATE FUNCTION outbox.discard_newest(target integer) RETURNS integer
    LANGUAGE sql
    AS $$
    SELECT outbox.discard(target, ARRAY(
        SELECT event_seq FROM outbox.queue WHERE destination = target AND (lease_until IS NULL OR lease_until <= now())
        ORDER BY event_seq DESC LIMIT 2000))
$$;
CREATE FUNCTION outbox.due_destinations(kinds text[]) RETURNS integer[]
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
BEGIN
    PERFORM setval('outbox.doorbell', 0) FROM outbox.doorbell WHERE last_value <> 0;
    RETURN ARRAY(
        -- Hops from one destination's first pending row to the next one's, so idle destinations cost nothing.
        WITH RECURSIVE waiting AS (
            SELECT 0 AS destination, NULL::timestamptz AS due_at
            UNION ALL
            SELECT next.* FROM waiting w, LATERAL (
                SELECT q.destination, q.due_at FROM outbox.queue q
                WHERE q.destination > w.destination AND q.state = 'pending' ORDER BY q.destination, q.due_at LIMIT 1) next
        )
        SELECT w.destination FROM waiting w
        WHERE w.due_at <= now()
          AND (SELECT g.paused_at IS NULL AND g.next_send_at <= now() + interval '1 s'
               FROM outbox.gates g WHERE g.destination = w.destination)
          AND (SELECT d.kind = ANY (kinds) FROM outbox.destinations d WHERE d.number = w.destination)
          AND (SELECT true FROM outbox.queue q
               WHERE q.destination = w.destination AND q.state = 'pending' AND q.due_at BETWEEN w.due_at AND now()
                 AND (q.lease_until IS NULL OR q.lease_until <= now())
               ORDER BY q.due_at LIMIT 1)
        UNION ALL
        SELECT destination FROM outbox.gates
        WHERE backoff_cleared_at IS NOT NULL OR (unreported_failures > 0 AND next_report_at <= now())
        UNION ALL
        SELECT d.number FROM outbox.destinations d
        WHERE d.deleted_at IS NOT NULL
          AND (SELECT true FROM outbox.queue q WHERE q.destination = d.number ORDER BY q.event_seq LIMIT 1));
END $$;
CREATE FUNCTION outbox.exchange(target integer, outcomes outbox.outcome[], released outbox.lease[], renewing outbox.lease[], holding boolean, token bigint, wanted integer, bytes bigint, OUT version integer, OUT health text, OUT renewed integer, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT start_in_ms double precision, OUT next_in_ms double precision) RETURNS record
    LANGUAGE plpgsql
    SET enable_sort TO 'off'
    AS $$
DECLARE
    probe_gap   CONSTANT interval := '3 s';
    report_gap  CONSTANT interval := '1 min';
    -- How far ahead slots under a rate limit are handed out.
    horizon     CONSTANT interval := '200 ms';
    gate        outbox.gates;
    settings    record;
    claimed     record;
    moment      timestamptz;
    first_slot  timestamptz;
    next_at     timestamptz;
BEGIN
    SELECT * INTO gate FROM outbox.gates WHERE destination = target FOR NO KEY UPDATE;
    SELECT d.version, d.ordered, d.rate_per_second AS rate, d.breaker_threshold, d.deleted_at INTO settings
    FROM outbox.destinations d WHERE d.number = target;
    IF cardinality(outcomes) > 0 THEN
        PERFORM outbox.settle(gate, outcomes, settings.ordered, settings.breaker_threshold);
        SELECT * INTO gate FROM outbox.gates WHERE destination = target;
    END IF;
    moment := clock_timestamp();
    IF cardinality(released) > 0 THEN
        UPDATE outbox.queue q SET lease_token = NULL, lease_until = NULL FROM unnest(released) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token);
    END IF;
    renewed := 0;
    IF cardinality(renewing) > 0 THEN
        -- A lease that ran out stays out: another event of its key may have been claimed meanwhile.
        UPDATE outbox.queue q SET lease_until = moment + interval '10 s' FROM unnest(renewing) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token) AND q.lease_until > moment;
        GET DIAGNOSTICS renewed = ROW_COUNT;
    END IF;
    IF gate.backoff_cleared_at IS NOT NULL THEN
        PERFORM outbox.clear_backoff(target);
        next_at := moment;
    END IF;
    IF gate.unreported_failures > 0 AND gate.next_report_at <= moment THEN
        PERFORM outbox.announce(target, 'outboxd.delivery.failed',
                                format('has newly failed deliveries: %s', gate.unreported_failures), gate.unreported_failures);
        UPDATE outbox.gates SET unreported_failures = 0, next_report_at = moment + report_gap WHERE destination = target;
    END IF;
    version := settings.version;
    health := outbox.health(gate, settings.deleted_at);
    first_slot := moment;
    IF health = 'deleted' THEN
        -- The rest of a long backlog, and rows from publishers that raced with the deletion.
        IF outbox.discard_newest(target) > 0 THEN
            next_at := moment;
        END IF;
    ELSIF health = 'down' THEN
        IF NOT holding AND wanted > 0 AND gate.next_send_at <= moment THEN
            claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, 1, bytes, untried_only => true);
            IF claimed.seqs IS NULL THEN
                claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, 1, bytes, untried_only => false);
            END IF;
            seqs := claimed.seqs; attempt_counts := claimed.attempt_counts; tries := claimed.tries;
        END IF;
        -- The worker with the probe comes by every second, and so keeps the others from sending a second one.
        IF holding OR seqs IS NOT NULL THEN
            gate.next_send_at := greatest(gate.next_send_at, moment + greatest(probe_gap, interval '1 s' / settings.rate));
            UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
        END IF;
        IF gate.next_send_at > moment THEN
            next_at := least(next_at, gate.next_send_at);
        END IF;
    ELSIF health = 'healthy' THEN
        IF settings.rate IS NOT NULL THEN
            first_slot := greatest(moment, gate.next_send_at);
            wanted := least(wanted, ceil(date_part('epoch', moment + horizon - first_slot) * settings.rate));
        END IF;
        IF wanted <= 0 THEN
            next_at := least(next_at, first_slot - horizon / 2);
        ELSE
            claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, wanted, bytes, untried_only => false);
            seqs := claimed.seqs; attempt_counts := claimed.attempt_counts; tries := claimed.tries;
            gate.next_send_at := first_slot + coalesce(cardinality(seqs), 0) * interval '1 s' / settings.rate;
            IF settings.rate IS NOT NULL AND seqs IS NOT NULL THEN
                UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
            END IF;
            IF claimed.more THEN
                next_at := least(next_at, greatest(moment, gate.next_send_at - horizon / 2));
            ELSE
                next_at := least(next_at, (SELECT due_at FROM outbox.queue
                                           WHERE destination = target AND state = 'pending' AND due_at > moment
                                           ORDER BY due_at LIMIT 1));
            END IF;
        END IF;
    END IF;
    start_in_ms := date_part('epoch', first_slot - clock_timestamp()) * 1000;
    next_in_ms := date_part('epoch', next_at - clock_timestamp()) * 1000;
END $$;
CREATE FUNCTION outbox.finished_before(seq bigint, destinations integer[], cutoff timestamp with time zone) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
    SELECT count(*) = cardinality(destinations) FROM outbox.history
    WHERE destination = ANY (destinations) AND event_seq = seq AND finished_at < cutoff
$$;
CREATE FUNCTION outbox.first_uuid_at(moment timestamp with time zone) RETURNS uuid
    LANGUAGE sql STABLE
    AS $$
    SELECT rpad(lpad(to_hex(floor(greatest(date_part('epoch', moment), 0) * 1000)::bigint), 12, '0') || '7', 32, '0')::uuid
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE outbox.gates (
    destination integer NOT NULL,
    paused_at timestamp with time zone,
    pause_reason text,
    down_since timestamp with time zone,
    awaiting_recovery boolean DEFAULT false NOT NULL,
    failure_streak integer DEFAULT 0 NOT NULL,
    next_send_at timestamp with time zone DEFAULT now() NOT NULL,
    backoff_cleared_at timestamp with time zone,
    unreported_failures integer DEFAULT 0 NOT NULL,
    next_report_at timestamp with time zone DEFAULT now() NOT NULL,
    claimed_up_to bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE FUNCTION outbox.health(gate outbox.gates, deleted_at timestamp with time zone) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE WHEN deleted_at IS NOT NULL THEN 'deleted'
                WHEN gate.paused_at IS NOT NULL THEN 'paused'
                WHEN gate.down_since IS NOT NULL THEN 'down'
                ELSE 'healthy' END
$$;
CREATE TABLE outbox.queue (
    event_seq bigint NOT NULL,
    published_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    destination integer NOT NULL,
    payload_bytes integer NOT NULL,
    key_hash bigint,
    lease_token bigint,
    lease_until timestamp with time zone,
    state outbox.delivery_state DEFAULT 'pending'::outbox.delivery_state NOT NULL,
    attempt_count integer DEFAULT 0 NOT NULL,
    tries smallint DEFAULT 0 NOT NULL,
    resend boolean DEFAULT false NOT NULL,
    last_attempt_at timestamp with time zone,
    last_duration_ms integer,
    last_status smallint,
    last_error text,
    last_response text
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE FUNCTION outbox.is_leased(q outbox.queue, destination integer, event_seq bigint, token bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT q.destination = ANY (ARRAY[destination]) AND q.event_seq = event_seq AND q.lease_token = token
$$;
CREATE FUNCTION outbox.pause(target integer, reason text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE outbox.gates SET paused_at = clock_timestamp(), pause_reason = reason
    WHERE destination = target AND paused_at IS NULL;
    IF FOUND THEN
        PERFORM outbox.announce(target, 'outboxd.destination.paused', 'is paused: ' || reason);
    END IF;
END $$;
CREATE FUNCTION outbox.publish(type text, data json, key text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_bitmapscan TO 'off'
    AS $_$
DECLARE
    complaint text;
BEGIN
    type := btrim(type, E' \t\r\n');
    complaint := CASE
        WHEN type IS NULL OR length(type) > 255 OR type !~ '^[A-Za-z0-9_:/-]+(\.[A-Za-z0-9_:/-]+)*$'
            THEN 'type must be 1 to 255 letters, digits, "_", "-", ":" or "/", in segments joined by dots'
        WHEN starts_with(lower(type), 'outboxd.') THEN 'type must not start with "outboxd.", which is reserved'
        WHEN data IS NULL THEN 'data must not be NULL'
        WHEN octet_length(data::text) > 1048576 THEN 'data must be at most 1048576 bytes'
        WHEN length(key) NOT BETWEEN 1 AND 255 THEN 'key must be NULL or 1 to 255 characters'
    END;
    IF complaint IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'outbox.publish: ' || complaint;
    END IF;
    RETURN (outbox.append(ARRAY[type], ARRAY[key], ARRAY[data]))[1];
END $_$;
CREATE FUNCTION outbox.record(target integer, outcomes outbox.outcome[], ordered boolean, OUT succeeded integer, OUT first_tries_failed_since integer, OUT given_up integer, OUT gone boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
    moment     timestamptz := clock_timestamp();
    freed      bigint[];
    last_good  bigint;
    busy_ms    bigint;
    kept       record;
    failed     int := 0;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT q.event_seq, q.destination, q.attempt_count,
           q.last_attempt_at, q.last_duration_ms, q.last_status, q.last_error, q.last_response
    FROM unnest(outcomes) o, outbox.queue q
    WHERE o.attempt > 1 AND outbox.is_leased(q, o.destination, o.event_seq, o.token);
    WITH done AS (
        DELETE FROM outbox.queue q USING unnest(outcomes) WITH ORDINALITY o
        WHERE o.verdict = 'delivered' AND NOT q.resend AND outbox.is_leased(q, o.destination, o.event_seq, o.token)
        RETURNING q.event_seq, q.published_at, q.key_hash, o.attempt, o.age_ms, o.duration_ms, o.status, o.response, o.ordinality
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_response)
        SELECT target, event_seq, published_at, moment, 'delivered', attempt,
               moment - age_ms * interval '1 ms', duration_ms, status, response
        FROM done
    )
    SELECT count(*), array_agg(key_hash), coalesce(max(ordinality), 0), coalesce(sum(duration_ms), 0)
    INTO succeeded, freed, last_good, busy_ms FROM done;
    IF ordered AND EXISTS (SELECT FROM outbox.queue WHERE destination = target AND state = 'held') THEN
        PERFORM outbox.wake_next(freed);
    END IF;
    first_tries_failed_since := 0; given_up := 0; gone := false;
    IF succeeded < cardinality(outcomes) THEN
        WITH staying AS (
            UPDATE outbox.queue q
            SET state = CASE WHEN o.verdict IN ('exhausted', 'rejected') THEN 'failed' ELSE q.state END,
                -- A failure under settings that have changed meanwhile earns no backoff.
                due_at = CASE WHEN o.version < (SELECT d.version FROM outbox.destinations d WHERE d.number = target)
                              THEN moment ELSE moment + o.retry_in_ms * interval '1 ms' END,
                tries = CASE o.verdict WHEN 'delivered' THEN 0 WHEN 'gone' THEN q.tries ELSE q.tries + 1 END,
                lease_token = NULL, lease_until = NULL, resend = false, attempt_count = o.attempt,
                last_attempt_at = moment - o.age_ms * interval '1 ms', last_duration_ms = o.duration_ms,
                last_status = o.status, last_error = o.error, last_response = o.response
            FROM unnest(outcomes) WITH ORDINALITY o
            WHERE outbox.is_leased(q, o.destination, o.event_seq, o.token)
            RETURNING o.verdict, o.ordinality, o.duration_ms, q.state, q.tries, q.event_seq
        )
        SELECT count(*) FILTER (WHERE verdict = 'delivered') AS succeeded,
               count(*) FILTER (WHERE verdict <> 'delivered') AS failed,
               count(*) FILTER (WHERE verdict IN ('retry', 'exhausted') AND tries = 1 AND ordinality > last_good) AS streak,
               -- Notices that fail raise no notice, or two broken alert destinations would feed each other.
               count(*) FILTER (WHERE state = 'failed' AND NOT starts_with(
                   (SELECT e.type FROM outbox.events e WHERE e.seq = event_seq), 'outboxd.')) AS given_up,
               count(*) FILTER (WHERE verdict = 'gone') > 0 AS gone,
               coalesce(sum(duration_ms), 0) AS busy_ms
        INTO kept FROM staying;
        SELECT succeeded + kept.succeeded, kept.failed, kept.streak, kept.given_up, kept.gone, busy_ms + kept.busy_ms
        INTO succeeded, failed, first_tries_failed_since, given_up, gone, busy_ms;
    END IF;
    INSERT INTO outbox.activity AS a VALUES (date_trunc('minute', moment), target, moment, succeeded, failed, busy_ms)
    ON CONFLICT (minute, destination) DO UPDATE
    SET succeeded = a.succeeded + excluded.succeeded, failed = a.failed + excluded.failed,
        duration_ms = a.duration_ms + excluded.duration_ms;
END $$;
CREATE FUNCTION outbox.replay_delivered(target integer, seqs bigint[]) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
    keys     text[];
    firsts   bigint[];
    replayed int;
BEGIN
    SELECT array_agg(key), array_agg(first) INTO keys, firsts
    FROM (SELECT key, min(seq) AS first FROM outbox.events WHERE seq = ANY (seqs) AND key IS NOT NULL GROUP BY key) k
    WHERE (SELECT ordered FROM outbox.destinations WHERE number = target);
    seqs := seqs || ARRAY(
        SELECT later.seq FROM unnest(keys, firsts) k(key, first),
        LATERAL (SELECT e.seq FROM outbox.events e WHERE e.key = k.key AND e.seq > k.first OFFSET 0) later);
    -- The lock keeps the clean-up from removing an event whose delivery is coming back.
    WITH kept AS MATERIALIZED (
        SELECT seq, key, octet_length(data::text) AS bytes, target AS destination
        FROM outbox.events WHERE seq = ANY (seqs) FOR KEY SHARE
    ), back AS (
        DELETE FROM outbox.history h USING kept
        WHERE h.destination = ANY (ARRAY[kept.destination]) AND h.event_seq = kept.seq AND h.state = 'delivered'
        RETURNING h.*, kept.key, kept.bytes
    )
    INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, key_hash, attempt_count,
                              last_attempt_at, last_duration_ms, last_status, last_error, last_response)
    SELECT destination, event_seq, published_at, clock_timestamp(), bytes, hashtextextended(key, destination),
           attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
    FROM back ORDER BY event_seq;
    GET DIAGNOSTICS replayed = ROW_COUNT;
    UPDATE outbox.queue SET resend = true
    WHERE ctid = ANY (ARRAY(
        SELECT sending.ctid FROM unnest(keys, firsts) k(key, first),
        LATERAL (SELECT q.ctid FROM outbox.queue q
                 WHERE q.key_hash = hashtextextended(k.key COLLATE "C", target) AND q.state <> 'held'
                   AND q.event_seq > k.first AND q.lease_token IS NOT NULL OFFSET 0) sending));
    RETURN replayed;
END $$;
CREATE FUNCTION outbox.replay_failed(target integer, seqs bigint[]) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
    replayed int;
BEGIN
    UPDATE outbox.queue SET state = 'pending', tries = 0, due_at = clock_timestamp()
    WHERE ctid = ANY (ARRAY(
        SELECT (SELECT q.ctid FROM outbox.queue q WHERE q.destination = target AND q.event_seq = seq)
        FROM unnest(seqs) seq));
    GET DIAGNOSTICS replayed = ROW_COUNT;
    RETURN replayed;
END $$;
CREATE FUNCTION outbox.reset_breaker(target integer) RETURNS void
    LANGUAGE sql
    AS $$
    UPDATE outbox.gates
    SET down_since = NULL, failure_streak = 0,
        next_send_at = CASE WHEN down_since IS NULL THEN next_send_at ELSE clock_timestamp() END
    WHERE destination = target
$$;
CREATE FUNCTION outbox.settle(gate outbox.gates, outcomes outbox.outcome[], ordered boolean, threshold integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    target int := gate.destination;
    seen   record := outbox.record(target, outcomes, ordered);
    streak int;
BEGIN
    streak := CASE WHEN seen.succeeded > 0 THEN 0 ELSE gate.failure_streak END + seen.first_tries_failed_since;
    IF streak <> gate.failure_streak OR seen.given_up > 0 THEN
        UPDATE outbox.gates SET failure_streak = streak, unreported_failures = unreported_failures + seen.given_up
        WHERE destination = target;
    END IF;
    IF gate.down_since IS NULL AND streak >= threshold THEN
        UPDATE outbox.gates SET down_since = clock_timestamp(), awaiting_recovery = true WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.down', format('is down: %s first attempts failed in a row', streak));
    ELSIF gate.awaiting_recovery AND seen.succeeded > 0 THEN
        PERFORM outbox.reset_breaker(target);
        UPDATE outbox.gates SET awaiting_recovery = false, backoff_cleared_at = clock_timestamp() WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.recovered', 'is up again');
    END IF;
    IF seen.gone THEN
        PERFORM outbox.pause(target, 'the receiver answered 410 Gone');
    END IF;
END $$;
CREATE FUNCTION outbox.wake_next(key_hashes bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE outbox.queue SET state = 'pending'
    WHERE ctid = ANY (ARRAY(
        SELECT (SELECT q.ctid FROM outbox.queue q
                WHERE q.key_hash = freed AND q.state = 'held' ORDER BY q.event_seq LIMIT 1)
        FROM unnest(key_hashes) freed));
END $$;
CREATE TABLE outbox.activity (
    minute timestamp with time zone NOT NULL,
    destination integer NOT NULL,
    first_at timestamp with time zone NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    duration_ms bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE outbox.api_keys (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    role outbox.role NOT NULL,
    token_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE outbox.audit (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail jsonb NOT NULL
);
ALTER TABLE outbox.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE outbox.console_sessions (
    token_hash bytea NOT NULL,
    api_key uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE outbox.history (
    event_seq bigint NOT NULL,
    published_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    destination integer NOT NULL,
    state outbox.delivery_state NOT NULL,
    last_attempt_at timestamp with time zone,
    attempt_count integer NOT NULL,
    last_duration_ms integer,
    last_status smallint,
    last_error text,
    last_response text
);
CREATE VIEW outbox.deliveries AS
 SELECT queue.destination,
    queue.event_seq,
    queue.published_at,
        CASE
            WHEN (queue.lease_until > now()) THEN 'delivering'::outbox.delivery_state
            ELSE queue.state
        END AS state,
        CASE
            WHEN ((queue.state = 'pending'::outbox.delivery_state) AND (NOT COALESCE((queue.lease_until > now()), false))) THEN queue.due_at
            ELSE NULL::timestamp with time zone
        END AS next_attempt_at,
    NULL::timestamp with time zone AS finished_at,
    queue.attempt_count,
    queue.last_attempt_at,
    queue.last_duration_ms,
    queue.last_status,
    queue.last_error,
    queue.last_response
   FROM outbox.queue
UNION ALL
 SELECT history.destination,
    history.event_seq,
    history.published_at,
    history.state,
    NULL::timestamp with time zone AS next_attempt_at,
    history.finished_at,
    history.attempt_count,
    history.last_attempt_at,
    history.last_duration_ms,
    history.last_status,
    history.last_error,
    history.last_response
   FROM outbox.history;
CREATE TABLE outbox.destinations (
    number integer NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    definition jsonb NOT NULL,
    name text GENERATED ALWAYS AS ((definition ->> 'name'::text)) STORED NOT NULL,
    kind text GENERATED ALWAYS AS ((definition ->> 'kind'::text)) STORED NOT NULL,
    ordered boolean GENERATED ALWAYS AS (((definition ->> 'ordered'::text))::boolean) STORED NOT NULL,
    rate_per_second double precision GENERATED ALWAYS AS (((definition ->> 'rate_per_second'::text))::double precision) STORED,
    breaker_threshold integer GENERATED ALWAYS AS (((definition ->> 'breaker_threshold'::text))::integer) STORED,
    version integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);
ALTER TABLE outbox.destinations ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox.destinations_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE outbox.doorbell
    START WITH 2
    INCREMENT BY 1
    MINVALUE 0
    NO MAXVALUE
    CACHE 1;
CREATE TABLE outbox.earlier_attempts (
    event_seq bigint NOT NULL,
    destination integer NOT NULL,
    number integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    duration_ms integer NOT NULL,
    status smallint,
    error text,
    response text
);
CREATE TABLE outbox.events (
    seq bigint NOT NULL,
    id uuid NOT NULL,
    published_at timestamp with time zone NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    destinations integer[] NOT NULL,
    data json NOT NULL
);
ALTER TABLE ONLY outbox.events ALTER COLUMN data SET COMPRESSION lz4;
ALTER TABLE outbox.events ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE outbox.idempotency_keys (
    key uuid NOT NULL,
    fingerprint uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    status smallint NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE outbox.jobs (
    name text NOT NULL,
    last_run_at timestamp with time zone NOT NULL
);
CREATE TABLE outbox.migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE outbox.signing_secrets (
    destination integer NOT NULL,
    secret text NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE outbox.subscriptions (
    root text NOT NULL COLLATE pg_catalog."C",
    destination integer NOT NULL,
    patterns text[] NOT NULL
);
CREATE TABLE outbox.workers (
    id uuid NOT NULL,
    name text NOT NULL,
    version text NOT NULL,
    kinds text[] NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE outbox_shop.ledger (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    on_hand_delta bigint NOT NULL,
    reserved_delta bigint NOT NULL,
    product integer NOT NULL,
    order_id uuid,
    reason text NOT NULL
);
ALTER TABLE outbox_shop.ledger ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_shop.ledger_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE outbox_shop.orders (
    id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    status outbox_shop.order_status NOT NULL,
    folded_email text NOT NULL COLLATE pg_catalog."C",
    token_hash bytea NOT NULL,
    document json NOT NULL
);
CREATE TABLE outbox_shop.products (
    id integer NOT NULL,
    sku text NOT NULL,
    folded_sku text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    price bigint NOT NULL,
    currency text NOT NULL,
    on_hand bigint DEFAULT 0 NOT NULL,
    reserved bigint DEFAULT 0 NOT NULL,
    CONSTRAINT no_oversell CHECK (((0 <= reserved) AND (reserved <= on_hand)))
)
WITH (fillfactor='50');
ALTER TABLE outbox_shop.products ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outbox_shop.products_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO outbox.activity VALUES ('2027-01-04 18:37:00+00', 1, '2027-01-04 18:37:45.750044+00', 8, 2, 4);
INSERT INTO outbox.activity VALUES ('2027-01-04 18:37:00+00', 3, '2027-01-04 18:37:45.805635+00', 0, 1, 1);
INSERT INTO outbox.api_keys VALUES ('97b6c1a2-e164-4b44-9a4b-e5868c1d0072', 'storefront', 'storefront', '\x5aa66d51b668f6239938317abb68bb354a5079c1d99e14b87d830af6b0a04356', '2027-01-04 18:37:45.332805+00', NULL);
INSERT INTO outbox.api_keys VALUES ('86ba9a86-1ff8-445e-b132-69c25f6eea96', 'backend', 'backend', '\xef80c5c82620197d0f6afd7d2849d777088a95edb04751882867d2add72f8b55', '2027-01-04 18:37:45.380189+00', NULL);
INSERT INTO outbox.api_keys VALUES ('d42a4590-e2c7-459c-a1fd-2d73c2ca7959', 'operator', 'operator', '\x1caa02b6c23eaee2590079115601f13370ae49dffd1042432b94ef250c9036c0', '2027-01-04 18:37:45.427819+00', NULL);
INSERT INTO outbox.api_keys VALUES ('71450966-b407-412f-a3ec-676d18bcaea9', 'admin', 'admin', '\xd0062330487a202d1c9c573a31ab81a594e1cc85b57bfd58dbe4b157cf30f749', '2027-01-04 18:37:45.475239+00', NULL);
INSERT INTO outbox.api_keys VALUES ('dbe3d197-0d9f-4d11-9298-f6cc37745dfe', 'revoked', 'backend', '\x02676f50916779ca37b60d6cb5747d10afc9626208ee3e225fd76836e8c49680', '2027-01-04 18:37:45.869826+00', '2027-01-04 18:37:45.908605+00');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 18:37:45.631285+00', 'admin (key 71450966)', 'destination.create', 'warehouse', '{"id": "6635c2a9-5f71-43f2-911c-5885d7152df7", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 18:37:45.637448+00', 'admin (key 71450966)', 'destination.rotate-secret', 'warehouse', '{"id": "6635c2a9-5f71-43f2-911c-5885d7152df7"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 18:37:45.641019+00', 'admin (key 71450966)', 'destination.create', 'ledger', '{"id": "02906150-585a-43a4-9530-111079451001", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 18:37:45.644463+00', 'admin (key 71450966)', 'destination.pause', 'ledger', '{"id": "02906150-585a-43a4-9530-111079451001"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 18:37:45.650538+00', 'admin (key 71450966)', 'destination.create', 'down', '{"id": "7697c317-c5b1-4abb-a2fc-c69e09d6bf40", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 18:37:45.652713+00', 'admin (key 71450966)', 'destination.create', 'receipts', '{"id": "a052dd80-9bfe-4270-9140-8b0594bc454c", "kind": "email"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 18:37:45.656084+00', 'admin (key 71450966)', 'destination.create', 'retired', '{"id": "704e6cb7-c95d-45af-9405-a8a07472f69f", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 18:37:45.668447+00', 'admin (key 71450966)', 'destination.delete', 'retired', '{"id": "704e6cb7-c95d-45af-9405-a8a07472f69f", "discard": true}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 18:37:45.332805+00', 'someone (command line)', 'key.create', 'storefront', '{"id": "97b6c1a2-e164-4b44-9a4b-e5868c1d0072", "role": "storefront"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 18:37:45.380189+00', 'someone (command line)', 'key.create', 'backend', '{"id": "86ba9a86-1ff8-445e-b132-69c25f6eea96", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 18:37:45.427819+00', 'someone (command line)', 'key.create', 'operator', '{"id": "d42a4590-e2c7-459c-a1fd-2d73c2ca7959", "role": "operator"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 18:37:45.475239+00', 'someone (command line)', 'key.create', 'admin', '{"id": "71450966-b407-412f-a3ec-676d18bcaea9", "role": "admin"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 18:37:45.869826+00', 'someone (command line)', 'key.create', 'revoked', '{"id": "dbe3d197-0d9f-4d11-9298-f6cc37745dfe", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 18:37:45.908605+00', 'someone (command line)', 'key.revoke', 'revoked', '{"id": "dbe3d197-0d9f-4d11-9298-f6cc37745dfe", "role": "backend"}');
INSERT INTO outbox.console_sessions VALUES ('\x1e2952b478968fb69e105423445683880726a3929232c26772e629d7ecf762cd', 'd42a4590-e2c7-459c-a1fd-2d73c2ca7959', '2027-01-05 06:37:47.113011+00');
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (1, '6635c2a9-5f71-43f2-911c-5885d7152df7', '{"url": "http://127.0.0.1:39605/hook", "body": null, "kind": "webhook", "name": "warehouse", "retry": {"max_attempts": 2, "max_delay_ms": 21600000, "first_delay_ms": 1}, "method": "POST", "headers": {"Authorization": "Bearer sample"}, "ordered": true, "timeout_ms": 60000, "event_types": ["order.*", "invoice.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 2, '2027-01-04 18:37:45.631285+00', '2027-01-04 18:37:45.637448+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (2, '02906150-585a-43a4-9530-111079451001', '{"url": "http://127.0.0.1:39605/hook", "body": "{\"event\": \"{{ id }}\"}", "kind": "webhook", "name": "ledger", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "PUT", "headers": {}, "ordered": false, "timeout_ms": 15000, "event_types": ["order.fulfilled", "outboxd.*"], "max_in_flight": 64, "rate_per_second": 100.0, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 18:37:45.641019+00', '2027-01-04 18:37:45.641019+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (3, '7697c317-c5b1-4abb-a2fc-c69e09d6bf40', '{"url": "http://127.0.0.1:39605/hook", "body": null, "kind": "webhook", "name": "down", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 3600000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["refund.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 1}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 18:37:45.650538+00', '2027-01-04 18:37:45.650538+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (4, 'a052dd80-9bfe-4270-9140-8b0594bc454c', '{"to": "{{ data.customer.email }}", "from": "Shop <shop@example.com>", "html": "<p>Thank you.</p>", "kind": "email", "name": "receipts", "text": "Thank you.", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "ordered": true, "subject": "Order {{ data.id }}", "timeout_ms": 15000, "event_types": ["order.confirmed"], "max_in_flight": 4, "rate_per_second": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 18:37:45.652713+00', '2027-01-04 18:37:45.652713+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (5, '704e6cb7-c95d-45af-9405-a8a07472f69f', '{"url": "http://127.0.0.1:39605/hook", "body": null, "kind": "webhook", "name": "retired", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["retired.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 18:37:45.656084+00', '2027-01-04 18:37:45.656084+00', '2027-01-04 18:37:45.668447+00');
INSERT INTO outbox.earlier_attempts VALUES (11, 1, 1, '2027-01-04 18:37:45.774342+00', 0, 500, 'status', 'out of order');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2e1fe-3f2e-7000-8199-630ed8530ca3', '2027-01-04 18:37:45.64693+00', 'outboxd.destination.paused', '02906150-585a-43a4-9530-111079451001', '{}', '{"destination_id" : "02906150-585a-43a4-9530-111079451001", "destination" : "ledger", "summary" : "ledger is paused: by admin (key 71450966)", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2e1fe-3f3f-7000-94fd-169cce38d8d4', '2027-01-04 18:37:45.663999+00', 'retired.early', NULL, '{5}', '{}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2e1fe-3f87-7000-85c7-6239a9cb6eb9', '2027-01-04 18:37:45.735593+00', 'order.created', '01a2e1fe-3f85-7830-ab1f-eb6af07b6c33', '{1}', '{"id":"01a2e1fe-3f85-7830-ab1f-eb6af07b6c33","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.733773Z","updated_at":"2027-01-04T18:37:45.733773Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2e1fe-3f8e-7000-8abb-9db7f44b434f', '2027-01-04 18:37:45.742465+00', 'order.confirmed', '01a2e1fe-3f85-7830-ab1f-eb6af07b6c33', '{1,4}', '{"id":"01a2e1fe-3f85-7830-ab1f-eb6af07b6c33","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.733773Z","updated_at":"2027-01-04T18:37:45.739523Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2e1fe-3f91-7000-946f-96e75000dd51', '2027-01-04 18:37:45.7453+00', 'order.created', '01a2e1fe-3f90-7c35-ac94-fd2520dd5874', '{1}', '{"id":"01a2e1fe-3f90-7c35-ac94-fd2520dd5874","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.744538Z","updated_at":"2027-01-04T18:37:45.744538Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2e1fe-3f93-7000-9c80-fd07951ee995', '2027-01-04 18:37:45.747186+00', 'order.confirmed', '01a2e1fe-3f90-7c35-ac94-fd2520dd5874', '{1,4}', '{"id":"01a2e1fe-3f90-7c35-ac94-fd2520dd5874","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.744538Z","updated_at":"2027-01-04T18:37:45.746708Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2e1fe-3f95-7000-8984-96b354113dba', '2027-01-04 18:37:45.749732+00', 'order.fulfilled', '01a2e1fe-3f90-7c35-ac94-fd2520dd5874', '{1,2}', '{"id":"01a2e1fe-3f90-7c35-ac94-fd2520dd5874","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.744538Z","updated_at":"2027-01-04T18:37:45.748543Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2e1fe-3f98-7000-8d91-348c8f20ea88', '2027-01-04 18:37:45.752004+00', 'order.created', '01a2e1fe-3f97-729d-8f17-b079fcfaddca', '{1}', '{"id":"01a2e1fe-3f97-729d-8f17-b079fcfaddca","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.751081Z","updated_at":"2027-01-04T18:37:45.751081Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2e1fe-3f9a-7000-9da9-1098b1eb9c50', '2027-01-04 18:37:45.754359+00', 'order.cancelled', '01a2e1fe-3f97-729d-8f17-b079fcfaddca', '{1}', '{"id":"01a2e1fe-3f97-729d-8f17-b079fcfaddca","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-04T18:37:45.751081Z","updated_at":"2027-01-04T18:37:45.753578Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2e1fe-3f9d-7000-9a1f-1687c1f4f5d2', '2027-01-04 18:37:45.757867+00', 'order.created', '01a2e1fe-3f9d-742d-a03a-224b85e9ec61', '{1}', '{"id":"01a2e1fe-3f9d-742d-a03a-224b85e9ec61","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.757239Z","updated_at":"2027-01-04T18:37:45.757239Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2e1fe-3fac-7000-94a3-d9e3a9b70812', '2027-01-04 18:37:45.772273+00', 'invoice.sent', 'invoice-42', '{1}', '{"invoice":42}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2e1fe-3fb2-7000-89b7-11e3523fbdb4', '2027-01-04 18:37:45.7783+00', 'outboxd.delivery.failed', '6635c2a9-5f71-43f2-911c-5885d7152df7', '{2}', '{"destination_id" : "6635c2a9-5f71-43f2-911c-5885d7152df7", "destination" : "warehouse", "summary" : "warehouse has newly failed deliveries: 1", "count" : 1}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2e1fe-3fb2-7000-9648-2366e2791350', '2027-01-04 18:37:45.778048+00', 'invoice.paid', 'invoice-42', '{1}', '{ "invoice" : 42.0 }');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2e1fe-3fb9-7000-9563-588eb21a6db6', '2027-01-04 18:37:45.785557+00', 'refund.made', NULL, '{3}', '[1,2]');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2e1fe-3fbb-7000-8d8e-de1cd1b450df', '2027-01-04 18:37:45.787531+00', 'unheard.of', NULL, '{}', '"by anyone"');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2e1fe-3fcf-7000-9955-1f9b63a3a438', '2027-01-04 18:37:45.807573+00', 'outboxd.destination.down', '7697c317-c5b1-4abb-a2fc-c69e09d6bf40', '{2}', '{"destination_id" : "7697c317-c5b1-4abb-a2fc-c69e09d6bf40", "destination" : "down", "summary" : "down is down: 1 first attempts failed in a row", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2e1fe-3fda-7000-83e6-0065bb64dede', '2027-01-04 18:37:45.818388+00', 'invoice.sent', 'invoice-43', '{1}', '{"invoice":43}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2e1fe-3fe7-7000-8347-52059574dd76', '2027-01-04 18:37:45.83146+00', 'order.created', '01a2e1fe-3fe6-7cbf-b869-69a84645b9c0', '{1}', '{"id":"01a2e1fe-3fe6-7cbf-b869-69a84645b9c0","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-04T18:37:46.830355Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.830355Z","updated_at":"2027-01-04T18:37:45.830355Z"}');
INSERT INTO outbox.gates VALUES (2, '2027-01-04 18:37:45.646625+00', 'by admin (key 71450966)', NULL, false, 0, '2027-01-04 18:37:45.641019+00', NULL, 0, '2027-01-04 18:37:45.641019+00', 0);
INSERT INTO outbox.gates VALUES (4, NULL, NULL, NULL, false, 0, '2027-01-04 18:37:45.652713+00', NULL, 0, '2027-01-04 18:37:45.652713+00', 0);
INSERT INTO outbox.gates VALUES (5, NULL, NULL, NULL, false, 0, '2027-01-04 18:37:45.656084+00', NULL, 0, '2027-01-04 18:37:45.656084+00', 0);
INSERT INTO outbox.gates VALUES (1, NULL, NULL, NULL, false, 1, '2027-01-04 18:37:45.631285+00', NULL, 0, '2027-01-04 18:38:45.778049+00', 1003);
INSERT INTO outbox.gates VALUES (3, NULL, NULL, '2027-01-04 18:37:45.807296+00', true, 1, '2027-01-04 18:37:45.650538+00', NULL, 0, '2027-01-04 18:37:45.650538+00', 1014);
INSERT INTO outbox.history VALUES (2, '2027-01-04 18:37:45.663999+00', '2027-01-04 18:37:45.67093+00', 5, 'discarded', NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO outbox.history VALUES (3, '2027-01-04 18:37:45.735593+00', '2027-01-04 18:37:45.750044+00', 1, 'delivered', '2027-01-04 18:37:45.748044+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (5, '2027-01-04 18:37:45.7453+00', '2027-01-04 18:37:45.750044+00', 1, 'delivered', '2027-01-04 18:37:45.750044+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (4, '2027-01-04 18:37:45.742465+00', '2027-01-04 18:37:45.754225+00', 1, 'delivered', '2027-01-04 18:37:45.753225+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (6, '2027-01-04 18:37:45.747186+00', '2027-01-04 18:37:45.754225+00', 1, 'delivered', '2027-01-04 18:37:45.753225+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (8, '2027-01-04 18:37:45.752004+00', '2027-01-04 18:37:45.754225+00', 1, 'delivered', '2027-01-04 18:37:45.753225+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (7, '2027-01-04 18:37:45.749732+00', '2027-01-04 18:37:45.755177+00', 1, 'delivered', '2027-01-04 18:37:45.755177+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (9, '2027-01-04 18:37:45.754359+00', '2027-01-04 18:37:45.756171+00', 1, 'delivered', '2027-01-04 18:37:45.756171+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (10, '2027-01-04 18:37:45.757867+00', '2027-01-04 18:37:45.75998+00', 1, 'delivered', '2027-01-04 18:37:45.75998+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.idempotency_keys VALUES ('3ff1f1a9-f3dd-6146-d6f6-989db8e24c4b', 'a7036724-a4d0-6636-7408-1749f9e2acdd', '2027-01-04 18:37:45.661614+00', 201, '\x7b226964223a2230316132653166652d336633662d373030302d393466642d313639636365333864386434227d');
INSERT INTO outbox.idempotency_keys VALUES ('225d6490-81c3-0737-f421-ee18b546b8cd', '93b18188-92e5-bd2a-bd84-ff4f0a3ca89b', '2027-01-04 18:37:45.728605+00', 201, '\x7b2264656c7461223a3130302c2272657365727665645f64656c7461223a302c22726561736f6e223a2264656c6976657279222c226f726465725f6964223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3732383630355a222c226f6e5f68616e64223a3130302c227265736572766564223a302c22617661696c61626c65223a3130307d');
INSERT INTO outbox.idempotency_keys VALUES ('5482410c-faa0-a0ba-0bb6-d7a624ae5f17', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 18:37:45.733773+00', 201, '\x7b226964223a2230316132653166652d336638352d373833302d616231662d656236616630376236633333222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3733333737335a222c22757064617465645f6174223a22323032372d30312d30345431383a33373a34352e3733333737335a222c22746f6b656e223a226f62785f6f726465725f30316132653166653366383537383330616231666562366166303762366333335f6a30757436725a576d6839796d77336b5a6a7a625875307955466933354c4f61227d');
INSERT INTO outbox.idempotency_keys VALUES ('bb71acba-57f1-9fad-413c-613a80302694', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 18:37:45.744538+00', 201, '\x7b226964223a2230316132653166652d336639302d376333352d616339342d666432353230646435383734222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3734343533385a222c22757064617465645f6174223a22323032372d30312d30345431383a33373a34352e3734343533385a222c22746f6b656e223a226f62785f6f726465725f30316132653166653366393037633335616339346664323532306464353837345f416244444c6377726e7953387335302d5a4e363553346143656b445f52377450227d');
INSERT INTO outbox.idempotency_keys VALUES ('c4175a98-31a6-d243-6bc4-b2cfe3aca19d', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 18:37:45.751081+00', 201, '\x7b226964223a2230316132653166652d336639372d373239642d386631372d623037396663666164646361222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3735313038315a222c22757064617465645f6174223a22323032372d30312d30345431383a33373a34352e3735313038315a222c22746f6b656e223a226f62785f6f726465725f30316132653166653366393737323964386631376230373966636661646463615f49764c385174716b71623035733650764d413342384473676b67545942597071227d');
INSERT INTO outbox.idempotency_keys VALUES ('c549c8c6-25cd-854f-4399-5f248c6d8786', '68023243-b959-56d7-537e-ed9bb0ec246d', '2027-01-04 18:37:45.755605+00', 409, '\x7b22636f6465223a226f75745f6f665f73746f636b222c22737461747573223a3430392c227469746c65223a224f7574206f662073746f636b222c2264657461696c223a226d75672068617320393620617661696c61626c652c20616e6420313030302077657265206f7264657265642e222c226669656c64223a226c696e65735b305d2e7175616e74697479227d');
INSERT INTO outbox.idempotency_keys VALUES ('3a295a00-aae7-4758-6547-4d1d60c36e0c', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-04 18:37:45.757239+00', 201, '\x7b226964223a2230316132653166652d336639642d373432642d613033612d323234623835653965633631222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3735373233395a222c22757064617465645f6174223a22323032372d30312d30345431383a33373a34352e3735373233395a222c22746f6b656e223a226f62785f6f726465725f30316132653166653366396437343264613033613232346238356539656336315f7a62795247695a5f6f785158544e4e6c3672444f346332713858556a68676970227d');
INSERT INTO outbox.idempotency_keys VALUES ('8e3b1c5a-1492-27fd-12ab-1a8117ae44f9', 'b3458b0d-b999-d8f8-b02b-d5baa148e8d2', '2027-01-04 18:37:45.771955+00', 201, '\x7b226964223a2230316132653166652d336661632d373030302d393461332d643965336139623730383132227d');
INSERT INTO outbox.idempotency_keys VALUES ('56289d75-2d32-c4c6-9217-518186df5a0c', '20439923-71c7-5491-6251-876a28b6945c', '2027-01-04 18:37:45.785079+00', 201, '\x7b226964223a2230316132653166652d336662392d373030302d393536332d353838656232316136646236227d');
INSERT INTO outbox.idempotency_keys VALUES ('4971bea5-95c8-3a7e-9b0b-21f84369ea4d', 'a08fcb37-b808-bb5f-2410-23edac8c909c', '2027-01-04 18:37:45.787285+00', 201, '\x7b226964223a2230316132653166652d336662622d373030302d386438652d646531636431623435306466227d');
INSERT INTO outbox.idempotency_keys VALUES ('d9676f10-c0e7-2813-2fe4-5314a49e2d1a', '15f7c4e5-258f-b58d-b528-a9838d5dae4b', '2027-01-04 18:37:45.817883+00', 201, '\x7b226964223a2230316132653166652d336664612d373030302d383365362d303036356262363464656465227d');
INSERT INTO outbox.idempotency_keys VALUES ('80cc41f2-b954-16b7-38a3-c32fcfde7e29', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-04 18:37:45.830355+00', 201, '\x7b226964223a2230316132653166652d336665362d376362662d623836392d363961383436343562396330222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a22323032372d30312d30345431383a33373a34362e3833303335355a222c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431383a33373a34352e3833303335355a222c22757064617465645f6174223a22323032372d30312d30345431383a33373a34352e3833303335355a222c22746f6b656e223a226f62785f6f726465725f30316132653166653366653637636266623836393639613834363435623963305f745779395762614667686b44514b6c744574414c374e6459627558314c716b53227d');
INSERT INTO outbox.jobs VALUES ('cleanup', '2027-01-04 18:37:45.728836+00');
INSERT INTO outbox.migrations VALUES (1, 'outbox tables', '2027-01-04 18:37:45.269886+00', true, '\xdc8ebb5af5f417bd7ca205a76d037ed8b670d4a8a22cd71d2b0f3cc0a6ade9a047635593e3f74274fc73e8e48f1d8119', 9144479);
INSERT INTO outbox.migrations VALUES (2, 'operation tables', '2027-01-04 18:37:45.279362+00', true, '\xda7e014642815e3aa10248a8dd40a4608963f5552cd6defa0ca74c56494ad198a6b036e36a7e5472a614c1b6303a3937', 3628458);
INSERT INTO outbox.migrations VALUES (3, 'shop tables', '2027-01-04 18:37:45.283228+00', true, '\x9703cb224bcfc235daf2b26ef9a7a264e37fd8de45cac11d6e0384417b6818052f9cc67e779d97581aaa3d5a62f80b23', 2458797);
INSERT INTO outbox.migrations VALUES (4, 'publish', '2027-01-04 18:37:45.285815+00', true, '\x9c24f3e69b27296d88992b81ad581321ac3894f25896a8a03e0ae12e1c20519eb97616705592a0c55da96f530666649c', 1134512);
INSERT INTO outbox.migrations VALUES (5, 'transitions', '2027-01-04 18:37:45.287061+00', true, '\x8625f90347236ec51c37268b155ea0aeff9dedfa8ad015e60ef5fd269f4d57a8daa4dcf110420002ab67525281a4ec0a', 741396);
INSERT INTO outbox.migrations VALUES (6, 'record', '2027-01-04 18:37:45.287986+00', true, '\xe541d44ccceea462590b9f05a8bde1bed7a638e618e87f61e6f351799d503d6f5d21d6aebd29e5f9766ee63eb9b0a3b5', 1028247);
INSERT INTO outbox.migrations VALUES (7, 'claim', '2027-01-04 18:37:45.289158+00', true, '\xe886bdd1263b45a46760144b838cd989f422071c8aa52db6b3521e8de2bafa3fcaec2298e05259d96e0478d5a15d4e91', 570220);
INSERT INTO outbox.migrations VALUES (8, 'exchange', '2027-01-04 18:37:45.289809+00', true, '\xe3f01b29b2fc6735f2434c1e27d40d0bbb1d45dfd8d18d5450f4d726f85976e40158a5887a9b0811c21156f831ddfcde', 839613);
INSERT INTO outbox.migrations VALUES (9, 'reading', '2027-01-04 18:37:45.290732+00', true, '\x1a64ef05bdbb3e99fd21d6d87fa240e7d20764aab7d82ecda70980f70dfe842bc4cc70759956615c87f5db3a52e62013', 1408270);
INSERT INTO outbox.queue VALUES (4, '2027-01-04 18:37:45.742465+00', '2027-01-04 18:37:45.742465+00', 4, 503, -9172389876823713093, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (6, '2027-01-04 18:37:45.747186+00', '2027-01-04 18:37:45.747186+00', 4, 503, -7735202724602557983, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (17, '2027-01-04 18:37:45.818388+00', '2027-01-04 18:37:45.818388+00', 1, 14, -4939493874759334222, -4675910842350968942, '2027-01-04 18:37:55.819465+00', 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (7, '2027-01-04 18:37:45.749732+00', '2027-01-04 18:37:45.749732+00', 2, 503, 3129573842753946519, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (18, '2027-01-04 18:37:45.83146+00', '2027-01-04 18:37:45.83146+00', 1, 469, -4742822589358061635, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (11, '2027-01-04 18:37:45.772273+00', '2027-01-04 18:37:45.777735+00', 1, 14, -9199076002490179814, NULL, NULL, 'failed', 2, 2, false, '2027-01-04 18:37:45.777735+00', 0, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (12, '2027-01-04 18:37:45.7783+00', '2027-01-04 18:37:45.7783+00', 2, 157, 6288631039807809788, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (13, '2027-01-04 18:37:45.778048+00', '2027-01-04 18:37:45.778048+00', 1, 20, -9199076002490179814, NULL, NULL, 'held', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (14, '2027-01-04 18:37:45.785557+00', '2027-01-04 19:30:59.478635+00', 3, 5, NULL, NULL, NULL, 'pending', 1, 1, false, '2027-01-04 18:37:45.804635+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (16, '2027-01-04 18:37:45.807573+00', '2027-01-04 18:37:45.807573+00', 2, 161, -8497374456012426484, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_v9mwBrQwAsL8D4Eq2kt8q6JIc2tnSGQuSUBRDj0reBk=', NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_v2SR9Jt5mVLK7JHIMPMBaRz5WLzFVcIJZTZHgr3xf8E=', '2027-01-05 18:37:45.637448+00');
INSERT INTO outbox.signing_secrets VALUES (2, 'whsec_H0rCAWYNJx7kelGJRTZ+V780SJknZ9gvszLxDM0V+/0=', NULL);
INSERT INTO outbox.signing_secrets VALUES (3, 'whsec_rkeLzOkhmRgYHr2EpuzhYivTSznd18Z9s488/ORDJbc=', NULL);
INSERT INTO outbox.subscriptions VALUES ('invoice', 1, '{invoice.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 1, '{order.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 2, '{order.fulfilled}');
INSERT INTO outbox.subscriptions VALUES ('outboxd', 2, '{outboxd.%}');
INSERT INTO outbox.subscriptions VALUES ('refund', 3, '{refund.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 4, '{order.confirmed}');
INSERT INTO outbox.workers VALUES ('db64274d-236c-419e-b2fe-2d5317515ec7', 'host:1', '0.1.0', '{webhook}', '2027-01-04 18:37:45.726223+00', '2027-01-04 18:37:45.726223+00');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 18:37:45.728605+00', 100, 0, 1, NULL, 'delivery');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 18:37:45.733773+00', 0, 2, 1, '01a2e1fe-3f85-7830-ab1f-eb6af07b6c33', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 18:37:45.744538+00', 0, 2, 1, '01a2e1fe-3f90-7c35-ac94-fd2520dd5874', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 18:37:45.748444+00', -2, -2, 1, '01a2e1fe-3f90-7c35-ac94-fd2520dd5874', 'fulfilled');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 18:37:45.751081+00', 0, 2, 1, '01a2e1fe-3f97-729d-8f17-b079fcfaddca', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 18:37:45.753246+00', 0, -2, 1, '01a2e1fe-3f97-729d-8f17-b079fcfaddca', 'released');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 18:37:45.757239+00', 0, 1, 1, '01a2e1fe-3f9d-742d-a03a-224b85e9ec61', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 18:37:45.830355+00', 0, 1, 1, '01a2e1fe-3fe6-7cbf-b869-69a84645b9c0', 'reserved');
INSERT INTO outbox_shop.orders VALUES ('01a2e1fe-3f85-7830-ab1f-eb6af07b6c33', '2027-01-04 18:37:45.733773+00', NULL, 'confirmed', 'ada@example.com', '\xb9ecdc05fa5648e2cb3705deb4343fad8126afca17ff03ebc364c0f1bbb8242e', '{"id":"01a2e1fe-3f85-7830-ab1f-eb6af07b6c33","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.733773Z","updated_at":"2027-01-04T18:37:45.739523Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1fe-3f90-7c35-ac94-fd2520dd5874', '2027-01-04 18:37:45.744538+00', NULL, 'fulfilled', 'ada@example.com', '\xae25b3fcb1db12041eff45294bce37e0fb0e999fed28f29b57596c06ab80f43d', '{"id":"01a2e1fe-3f90-7c35-ac94-fd2520dd5874","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.744538Z","updated_at":"2027-01-04T18:37:45.748543Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1fe-3f97-729d-8f17-b079fcfaddca', '2027-01-04 18:37:45.751081+00', NULL, 'cancelled', 'ada@example.com', '\xe40f7bcaafda36839059416732979feadc65e529ac30cb57fbc093077dceff80', '{"id":"01a2e1fe-3f97-729d-8f17-b079fcfaddca","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-04T18:37:45.751081Z","updated_at":"2027-01-04T18:37:45.753578Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1fe-3f9d-742d-a03a-224b85e9ec61', '2027-01-04 18:37:45.757239+00', NULL, 'reserved', 'ada@example.com', '\xb4d4772ae8b70800de64fffa75673fdfeb6631ce239d1773874d5b48ccc4189f', '{"id":"01a2e1fe-3f9d-742d-a03a-224b85e9ec61","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.757239Z","updated_at":"2027-01-04T18:37:45.757239Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1fe-3fe6-7cbf-b869-69a84645b9c0', '2027-01-04 18:37:45.830355+00', '2027-01-04 18:37:46.830355+00', 'reserved', 'ada@example.com', '\x80959cce4af2761133755b95f54b1c198344498393f36cb6cd92a7678e6aac75', '{"id":"01a2e1fe-3fe6-7cbf-b869-69a84645b9c0","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-04T18:37:46.830355Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T18:37:45.830355Z","updated_at":"2027-01-04T18:37:45.830355Z"}');
INSERT INTO outbox_shop.products OVERRIDING SYSTEM VALUE VALUES (1, 'mug', 'mug', 'Product mug', 1200, 'USD', 98, 4);
SELECT pg_catalog.setval('outbox.audit_id_seq', 14, true);
SELECT pg_catalog.setval('outbox.destinations_number_seq', 5, true);
SELECT pg_catalog.setval('outbox.doorbell', 2, true);
SELECT pg_catalog.setval('outbox.events_seq_seq', 18, true);
SELECT pg_catalog.setval('outbox_shop.ledger_id_seq', 8, true);
SELECT pg_catalog.setval('outbox_shop.products_id_seq', 1, true);
ALTER TABLE ONLY outbox.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (minute, destination);
ALTER TABLE ONLY outbox.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY outbox.api_keys
    ADD CONSTRAINT api_keys_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY outbox.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY outbox.console_sessions
    ADD CONSTRAINT console_sessions_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY outbox.destinations
    ADD CONSTRAINT destinations_id_key UNIQUE (id);
ALTER TABLE ONLY outbox.destinations
    ADD CONSTRAINT destinations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY outbox.earlier_attempts
    ADD CONSTRAINT earlier_attempts_pkey PRIMARY KEY (event_seq, destination, number);
ALTER TABLE ONLY outbox.events
    ADD CONSTRAINT events_id_key UNIQUE (id);
ALTER TABLE ONLY outbox.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY outbox.gates
    ADD CONSTRAINT gates_pkey PRIMARY KEY (destination);
ALTER TABLE ONLY outbox.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (destination, event_seq);
ALTER TABLE ONLY outbox.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY outbox.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (name);
ALTER TABLE ONLY outbox.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY outbox.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (destination, event_seq);
ALTER TABLE ONLY outbox.signing_secrets
    ADD CONSTRAINT signing_secrets_pkey PRIMARY KEY (destination, secret);
ALTER TABLE ONLY outbox.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (root, destination);
ALTER TABLE ONLY outbox.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY outbox_shop.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (product, id);
ALTER TABLE ONLY outbox_shop.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY outbox_shop.products
    ADD CONSTRAINT products_folded_sku_key UNIQUE (folded_sku);
ALTER TABLE ONLY outbox_shop.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);
CREATE INDEX destinations_deleted ON outbox.destinations USING btree (number) WHERE (deleted_at IS NOT NULL);
CREATE UNIQUE INDEX destinations_name ON outbox.destinations USING btree (lower(name)) WHERE (deleted_at IS NULL);
CREATE INDEX events_by_key ON outbox.events USING btree (key, seq) WHERE (key IS NOT NULL);
CREATE INDEX events_by_type ON outbox.events USING btree (lower(type), seq);
CREATE INDEX gates_with_chores ON outbox.gates USING btree (destination) WHERE ((backoff_cleared_at IS NOT NULL) OR (unreported_failures > 0));
CREATE INDEX history_by_status ON outbox.history USING btree (destination, last_status, event_seq) WHERE (last_status IS NOT NULL);
CREATE INDEX history_discarded ON outbox.history USING btree (destination, event_seq) WHERE (state = 'discarded'::outbox.delivery_state);
CREATE INDEX idempotency_keys_by_age ON outbox.idempotency_keys USING btree (created_at);
CREATE INDEX queue_attempted ON outbox.queue USING btree (destination, last_status, event_seq) INCLUDE (last_error, state) WHERE (attempt_count > 0);
CREATE INDEX queue_due ON outbox.queue USING btree (destination, due_at) WHERE (state = 'pending'::outbox.delivery_state);
CREATE INDEX queue_held_by_key ON outbox.queue USING btree (key_hash, event_seq) WHERE ((state = 'held'::outbox.delivery_state) AND (key_hash IS NOT NULL));
CREATE INDEX queue_stuck ON outbox.queue USING btree (destination, state, event_seq) WHERE (state = ANY (ARRAY['held'::outbox.delivery_state, 'failed'::outbox.delivery_state]));
CREATE INDEX queue_unheld_by_key ON outbox.queue USING btree (key_hash, event_seq) WHERE ((state <> 'held'::outbox.delivery_state) AND (key_hash IS NOT NULL));
CREATE INDEX orders_by_email ON outbox_shop.orders USING btree (folded_email, id);
CREATE INDEX orders_by_status ON outbox_shop.orders USING btree (status, id);
CREATE INDEX orders_expiring ON outbox_shop.orders USING btree (expires_at) WHERE (expires_at IS NOT NULL);
ALTER TABLE ONLY outbox.console_sessions
    ADD CONSTRAINT console_sessions_api_key_fkey FOREIGN KEY (api_key) REFERENCES outbox.api_keys(id);
ALTER TABLE ONLY outbox.gates
    ADD CONSTRAINT gates_destination_fkey FOREIGN KEY (destination) REFERENCES outbox.destinations(number);
ALTER TABLE ONLY outbox.signing_secrets
    ADD CONSTRAINT signing_secrets_destination_fkey FOREIGN KEY (destination) REFERENCES outbox.destinations(number);
ALTER TABLE ONLY outbox.subscriptions
    ADD CONSTRAINT subscriptions_destination_fkey FOREIGN KEY (destination) REFERENCES outbox.destinations(number);
REVOKE ALL ON FUNCTION outbox.announce(about integer, type text, summary text, count integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.append(types text[], keys text[], payloads json[], about integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.claim(target integer, frontier bigint, ordered boolean, token bigint, wanted integer, bytes bigint, untried_only boolean, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT more boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.claim_keys(keys uuid[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.clear_backoff(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.discard(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.discard_newest(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.due_destinations(kinds text[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.exchange(target integer, outcomes outbox.outcome[], released outbox.lease[], renewing outbox.lease[], holding boolean, token bigint, wanted integer, bytes bigint, OUT version integer, OUT health text, OUT renewed integer, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT start_in_ms double precision, OUT next_in_ms double precision) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.finished_before(seq bigint, destinations integer[], cutoff timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.first_uuid_at(moment timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.health(gate outbox.gates, deleted_at timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.is_leased(q outbox.queue, destination integer, event_seq bigint, token bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.pause(target integer, reason text) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.publish(type text, data json, key text) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.record(target integer, outcomes outbox.outcome[], ordered boolean, OUT succeeded integer, OUT first_tries_failed_since integer, OUT given_up integer, OUT gone boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.replay_delivered(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.replay_failed(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.reset_breaker(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.settle(gate outbox.gates, outcomes outbox.outcome[], ordered boolean, threshold integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.wake_next(key_hashes bigint[]) FROM PUBLIC;
