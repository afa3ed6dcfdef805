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
    moment    timestamptz := clock_timestamp();
    id_prefix text := left(outbox.first_uuid_at(moment)::text, 15);
    ids       uuid[];
    reached   int[];
BEGIN
    WITH published AS (
        INSERT INTO outbox.events (id, published_at, type, key, data, destinations)
        SELECT (id_prefix || substr(gen_random_uuid()::text, 16))::uuid, moment, e.type, e.key, e.data,
               ARRAY(SELECT s.destination FROM outbox.subscriptions s
                     WHERE s.root IN (split_part(lower(e.type), '.', 1),
                                      CASE WHEN NOT starts_with(e.type, 'outboxd.') THEN '*' END)
                       AND lower(e.type) LIKE ANY (s.patterns) AND s.destination <> about)
        FROM unnest(types COLLATE "C", keys, payloads) e(type, key, data)
        RETURNING seq, id, key, destinations, octet_length(data::text) AS bytes
    ), queued AS (
        INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, key_hash)
        SELECT destination, seq, moment, moment, bytes, hashtextextended(key, destination)
        FROM published, unnest(destinations) destination
    )
    SELECT array_agg(id), max(destinations) INTO ids, reached FROM published;
    IF reached <> '{}' THEN
        PERFORM outbox.ring(reached);
    END IF;
    RETURN ids;
END $$;
CREATE FUNCTION outbox.claim(target integer, ordered boolean, token bigint, wanted integer, bytes bigint, untried_only boolean, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT more boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
#variable_conflict use_column
DECLARE
    -- Parking a long run of one key must neither hold the gate for long nor keep other keys waiting. So
    -- the scan widens up to this, and then makes one last pass from the far end of the run.
    widest CONSTANT int := 4000;
    moment      timestamptz := clock_timestamp();
    scan        int := wanted;
    from_newest boolean := false;
    frontier    bigint := (SELECT claimed_up_to FROM outbox.gates WHERE destination = target);
    round       record;
BEGIN
    seqs := '{}'; attempt_counts := '{}'; tries := '{}';
    LOOP
        WITH oldest AS (
            SELECT ctid, event_seq, key_hash, payload_bytes FROM outbox.queue
            WHERE NOT from_newest AND destination = target AND state = 'pending' AND due_at <= moment
              AND (lease_until IS NULL OR lease_until <= moment) AND (tries = 0 OR NOT untried_only)
            ORDER BY due_at LIMIT scan FOR UPDATE SKIP LOCKED
        ), newest AS (
            SELECT ctid, event_seq, key_hash, payload_bytes FROM outbox.queue
            WHERE from_newest AND destination = target AND state = 'pending' AND due_at <= moment
              AND (lease_until IS NULL OR lease_until <= moment) AND (tries = 0 OR NOT untried_only)
            ORDER BY due_at DESC LIMIT scan FOR UPDATE SKIP LOCKED
        ), candidates AS MATERIALIZED (
            TABLE oldest UNION ALL TABLE newest
        ), judged AS MATERIALIZED (
            -- A blocker is an earlier row of the key, or a later one that is being sent because this
            -- one committed late or was replayed. Only the first kind will wake a parked row.
            -- Without the frontier, looking for the second kind would read the key's whole backlog.
            SELECT c.*, CASE WHEN ordered THEN (
                SELECT b.event_seq FROM outbox.queue b
                WHERE b.key_hash = c.key_hash AND b.state <> 'held' AND b.event_seq <= greatest(c.event_seq, frontier)
                  AND (b.event_seq < c.event_seq OR b.lease_until > moment)
                ORDER BY b.event_seq LIMIT 1) END AS blocker
            FROM candidates c
        ), parked AS (
            UPDATE outbox.queue SET state = 'held', lease_token = NULL, lease_until = NULL, resend = false
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM judged WHERE blocker < event_seq))
        ), leased AS (
            UPDATE outbox.queue SET lease_token = token, lease_until = moment + interval '10 s', resend = false
            WHERE ctid = ANY (ARRAY(
                SELECT ctid
                FROM (SELECT ctid, sum(payload_bytes) OVER (ROWS UNBOUNDED PRECEDING) - payload_bytes AS bytes_before
                      FROM judged WHERE blocker IS NULL LIMIT wanted) free
                WHERE bytes_before < bytes))
            RETURNING event_seq, attempt_count, tries, payload_bytes
        )
        SELECT array_agg(event_seq) AS seqs, array_agg(attempt_count) AS attempt_counts, array_agg(tries) AS tries,
               count(*) AS taken, coalesce(sum(payload_bytes), 0) AS bytes, max(event_seq) AS last,
               (SELECT count(*) FROM candidates) AS scanned
        INTO round FROM leased;
        IF ordered AND round.last > frontier THEN
            -- With room to spare, so that few claims write it.
            frontier := round.last + 1000;
            UPDATE outbox.gates SET claimed_up_to = frontier WHERE destination = target;
        END IF;
        seqs := seqs || round.seqs;
        attempt_counts := attempt_counts || round.attempt_counts;
        tries := tries || round.tries;
        wanted := wanted - round.taken;
        bytes := bytes - round.bytes;
        more := round.scanned = scan OR wanted = 0 OR bytes <= 0;
        EXIT WHEN NOT more OR wanted = 0 OR bytes <= 0 OR from_newest;
        from_newest := scan = widest;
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
    PERFORM FROM outbox.gates WHERE destination = target FOR NO KEY UPDATE;
    SELECT d.version, d.ordered, d.rate_per_second AS rate, d.breaker_threshold, d.deleted_at INTO settings
    FROM outbox.destinations d WHERE d.number = target;
    IF cardinality(outcomes) > 0 THEN
        PERFORM outbox.settle(target, outcomes, settings.ordered, settings.breaker_threshold);
    END IF;
    moment := clock_timestamp();
    IF cardinality(released) > 0 THEN
        UPDATE outbox.queue q SET lease_token = NULL, lease_until = NULL FROM unnest(released) l
        WHERE q.destination = l.destination AND q.event_seq = l.event_seq AND q.lease_token = l.token;
    END IF;
    renewed := 0;
    IF cardinality(renewing) > 0 THEN
        -- A lease that ran out stays out: another event of its key may have been claimed meanwhile.
        UPDATE outbox.queue q SET lease_until = moment + interval '10 s' FROM unnest(renewing) l
        WHERE q.destination = l.destination AND q.event_seq = l.event_seq AND q.lease_token = l.token
          AND q.lease_until > moment;
        GET DIAGNOSTICS renewed = ROW_COUNT;
    END IF;
    SELECT * INTO gate FROM outbox.gates WHERE destination = target;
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
    seqs := '{}'; attempt_counts := '{}'; tries := '{}';
    first_slot := moment;
    IF health = 'deleted' THEN
        -- The rest of a long backlog, and rows from publishers that raced with the deletion.
        IF outbox.discard_newest(target) > 0 THEN
            next_at := moment;
        END IF;
    ELSIF health = 'down' THEN
        IF NOT holding AND wanted > 0 AND gate.next_send_at <= moment THEN
            claimed := outbox.claim(target, settings.ordered, token, 1, bytes, untried_only => true);
            IF claimed.seqs = '{}' THEN
                claimed := outbox.claim(target, settings.ordered, token, 1, bytes, untried_only => false);
            END IF;
            SELECT claimed.seqs, claimed.attempt_counts, claimed.tries INTO seqs, attempt_counts, tries;
        END IF;
        -- The worker with the probe comes by every second, and so keeps the others from sending a second one.
        IF holding OR seqs <> '{}' THEN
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
            claimed := outbox.claim(target, settings.ordered, token, wanted, bytes, untried_only => false);
            SELECT claimed.seqs, claimed.attempt_counts, claimed.tries INTO seqs, attempt_counts, tries;
            gate.next_send_at := first_slot + cardinality(seqs) * interval '1 s' / settings.rate;
            IF settings.rate IS NOT NULL AND seqs <> '{}' THEN
                UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
            END IF;
            next_at := least(next_at, CASE
                WHEN claimed.more THEN greatest(moment, gate.next_send_at - horizon / 2)
                ELSE (SELECT due_at FROM outbox.queue
                      WHERE destination = target AND state = 'pending' AND due_at > moment ORDER BY due_at LIMIT 1) END);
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
    FROM unnest(outcomes) o JOIN outbox.queue q USING (destination, event_seq)
    WHERE o.attempt > 1 AND q.lease_token = o.token;
    WITH done AS (
        DELETE FROM outbox.queue q USING unnest(outcomes) WITH ORDINALITY o
        WHERE o.verdict = 'delivered' AND NOT q.resend
          AND q.destination = o.destination AND q.event_seq = o.event_seq AND q.lease_token = o.token
        RETURNING o.*, q.published_at, q.key_hash
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_response)
        SELECT destination, event_seq, published_at, moment, 'delivered', attempt,
               moment - age_ms * interval '1 ms', duration_ms, status, response
        FROM done
    )
    SELECT count(*), array_agg(key_hash), coalesce(max(ordinality), 0), coalesce(sum(duration_ms), 0)
    INTO succeeded, freed, last_good, busy_ms FROM done;
    IF ordered AND EXISTS (SELECT FROM outbox.queue WHERE destination = target AND state = 'held') THEN
        PERFORM outbox.wake_next(freed);
    END IF;
    SELECT 0, 0, false INTO first_tries_failed_since, given_up, gone;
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
            WHERE q.destination = o.destination AND q.event_seq = o.event_seq AND q.lease_token = o.token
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
        WHERE h.destination = kept.destination AND h.event_seq = kept.seq AND h.state = 'delivered'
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
CREATE FUNCTION outbox.ring(destinations integer[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF nextval('outbox.doorbell') = 1 THEN
        -- A payload must stay under 8000 bytes. The poll that follows finds the rest.
        PERFORM pg_notify('outboxd', array_to_string(destinations[:500], ','));
    END IF;
END $$;
CREATE FUNCTION outbox.settle(target integer, outcomes outbox.outcome[], ordered boolean, threshold integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    gate   outbox.gates;
    seen   record := outbox.record(target, outcomes, ordered);
    streak int;
BEGIN
    SELECT * INTO gate FROM outbox.gates WHERE destination = target;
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
INSERT INTO outbox.activity VALUES ('2027-01-02 16:16:00+00', 1, '2027-01-02 16:16:17.443862+00', 8, 2, 106);
INSERT INTO outbox.activity VALUES ('2027-01-02 16:16:00+00', 3, '2027-01-02 16:16:17.629877+00', 0, 1, 3);
INSERT INTO outbox.api_keys VALUES ('de10af71-a0b8-4c15-8e77-9896328db9b5', 'storefront', 'storefront', '\x4742c5f8b7d29997904c1115f71a8ecfef671d6bd20efd7fd669713316b80647', '2027-01-02 16:15:36.260013+00', NULL);
INSERT INTO outbox.api_keys VALUES ('14e1b64a-6617-4982-9c07-4137e4828938', 'backend', 'backend', '\xeb001b06d46cf14196646540732ef3cc5be003bc1325e74bf05ddc9e7b07b07c', '2027-01-02 16:15:36.328914+00', NULL);
INSERT INTO outbox.api_keys VALUES ('faf15cd5-47f7-4cfc-a68d-49140050814b', 'operator', 'operator', '\xb32793d38a77f4955c04c66e0cd46ed0db9eea0903f86bfd3a8b53e476be2000', '2027-01-02 16:15:36.425452+00', NULL);
INSERT INTO outbox.api_keys VALUES ('05fc25d5-efc5-41fa-8688-9aa8723ba34c', 'admin', 'admin', '\x1e5c4dde440333a38b945fca8f26ceece6b4f205014b1f00cb48f6b1cfb6bfdc', '2027-01-02 16:15:36.568809+00', NULL);
INSERT INTO outbox.api_keys VALUES ('40f02630-0193-4a66-8dea-7d569239963a', 'revoked', 'backend', '\x43d13f0fb63a2c2ec844a95fdf412a744256fca20d6c050adc0f5ea015582102', '2027-01-02 16:16:17.760144+00', '2027-01-02 16:16:17.858827+00');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-02 16:16:16.947136+00', 'admin (key 05fc25d5)', 'destination.create', 'warehouse', '{"id": "cd659b45-f1a3-4465-9b4b-7ead54cc72ab", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-02 16:16:16.975011+00', 'admin (key 05fc25d5)', 'destination.rotate-secret', 'warehouse', '{"id": "cd659b45-f1a3-4465-9b4b-7ead54cc72ab"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-02 16:16:16.996699+00', 'admin (key 05fc25d5)', 'destination.create', 'ledger', '{"id": "8aba5e97-badf-45ad-863c-b0ff83ac01bd", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-02 16:16:17.009063+00', 'admin (key 05fc25d5)', 'destination.pause', 'ledger', '{"id": "8aba5e97-badf-45ad-863c-b0ff83ac01bd"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-02 16:16:17.037191+00', 'admin (key 05fc25d5)', 'destination.create', 'down', '{"id": "b45ec0fb-b166-4ee9-ae22-e4f69456ab06", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-02 16:16:17.052847+00', 'admin (key 05fc25d5)', 'destination.create', 'receipts', '{"id": "c275a73b-f0a2-4e5a-b712-6f833c85c1f8", "kind": "email"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-02 16:16:17.070187+00', 'admin (key 05fc25d5)', 'destination.create', 'retired', '{"id": "a950f86d-bd65-4fbd-91e2-dd0a1323f5a9", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-02 16:16:17.122039+00', 'admin (key 05fc25d5)', 'destination.delete', 'retired', '{"id": "a950f86d-bd65-4fbd-91e2-dd0a1323f5a9", "discard": true}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 16:15:36.260013+00', 'someone (command line)', 'key.create', 'storefront', '{"id": "de10af71-a0b8-4c15-8e77-9896328db9b5", "role": "storefront"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-02 16:15:36.328914+00', 'someone (command line)', 'key.create', 'backend', '{"id": "14e1b64a-6617-4982-9c07-4137e4828938", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-02 16:15:36.425452+00', 'someone (command line)', 'key.create', 'operator', '{"id": "faf15cd5-47f7-4cfc-a68d-49140050814b", "role": "operator"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-02 16:15:36.568809+00', 'someone (command line)', 'key.create', 'admin', '{"id": "05fc25d5-efc5-41fa-8688-9aa8723ba34c", "role": "admin"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-02 16:16:17.760144+00', 'someone (command line)', 'key.create', 'revoked', '{"id": "40f02630-0193-4a66-8dea-7d569239963a", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-02 16:16:17.858827+00', 'someone (command line)', 'key.revoke', 'revoked', '{"id": "40f02630-0193-4a66-8dea-7d569239963a", "role": "backend"}');
INSERT INTO outbox.console_sessions VALUES ('\x1e2952b478968fb69e105423445683880726a3929232c26772e629d7ecf762cd', 'faf15cd5-47f7-4cfc-a68d-49140050814b', '2027-01-03 04:16:19.079062+00');
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (1, 'cd659b45-f1a3-4465-9b4b-7ead54cc72ab', '{"url": "http://127.0.0.1:35217/hook", "body": null, "kind": "webhook", "name": "warehouse", "retry": {"max_attempts": 2, "max_delay_ms": 21600000, "first_delay_ms": 1}, "method": "POST", "headers": {"Authorization": "Bearer sample"}, "ordered": true, "timeout_ms": 60000, "event_types": ["order.*", "invoice.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 2, '2027-01-02 16:16:16.947136+00', '2027-01-02 16:16:16.975011+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (2, '8aba5e97-badf-45ad-863c-b0ff83ac01bd', '{"url": "http://127.0.0.1:35217/hook", "body": "{\"event\": \"{{ id }}\"}", "kind": "webhook", "name": "ledger", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "PUT", "headers": {}, "ordered": false, "timeout_ms": 15000, "event_types": ["order.fulfilled", "outboxd.*"], "max_in_flight": 64, "rate_per_second": 100.0, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 16:16:16.996699+00', '2027-01-02 16:16:16.996699+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (3, 'b45ec0fb-b166-4ee9-ae22-e4f69456ab06', '{"url": "http://127.0.0.1:35217/hook", "body": null, "kind": "webhook", "name": "down", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 3600000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["refund.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 1}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 16:16:17.037191+00', '2027-01-02 16:16:17.037191+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (4, 'c275a73b-f0a2-4e5a-b712-6f833c85c1f8', '{"to": "{{ data.customer.email }}", "from": "Shop <shop@example.com>", "html": "<p>Thank you.</p>", "kind": "email", "name": "receipts", "text": "Thank you.", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "ordered": true, "subject": "Order {{ data.id }}", "timeout_ms": 15000, "event_types": ["order.confirmed"], "max_in_flight": 4, "rate_per_second": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 16:16:17.052847+00', '2027-01-02 16:16:17.052847+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (5, 'a950f86d-bd65-4fbd-91e2-dd0a1323f5a9', '{"url": "http://127.0.0.1:35217/hook", "body": null, "kind": "webhook", "name": "retired", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["retired.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 16:16:17.070187+00', '2027-01-02 16:16:17.070187+00', '2027-01-02 16:16:17.122039+00');
INSERT INTO outbox.earlier_attempts VALUES (11, 1, 1, '2027-01-02 16:16:17.566151+00', 3, 500, 'status', 'out of order');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2d730-0081-7ea4-9219-aad6e7b6bcd1', '2027-01-02 16:16:17.02512+00', 'outboxd.destination.paused', '8aba5e97-badf-45ad-863c-b0ff83ac01bd', '{}', '{"destination_id" : "8aba5e97-badf-45ad-863c-b0ff83ac01bd", "destination" : "ledger", "summary" : "ledger is paused: by admin (key 05fc25d5)", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2d730-00db-766b-88db-7ab4fecf8809', '2027-01-02 16:16:17.115547+00', 'retired.early', NULL, '{5}', '{}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2d730-01b9-7ec3-8f6b-4095790affb4', '2027-01-02 16:16:17.337976+00', 'order.created', '01a2d730-01a8-77c2-bd8f-4508b6655fa1', '{1}', '{"id":"01a2d730-01a8-77c2-bd8f-4508b6655fa1","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.320189Z","updated_at":"2027-01-02T16:16:17.320189Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2d730-01ce-7d1c-99b7-8b336c506954', '2027-01-02 16:16:17.358196+00', 'order.confirmed', '01a2d730-01a8-77c2-bd8f-4508b6655fa1', '{1,4}', '{"id":"01a2d730-01a8-77c2-bd8f-4508b6655fa1","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.320189Z","updated_at":"2027-01-02T16:16:17.342982Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2d730-01de-7015-96e4-dc68ede9dafe', '2027-01-02 16:16:17.374562+00', 'order.created', '01a2d730-01dd-77d8-94c6-38a8e01c148a', '{1}', '{"id":"01a2d730-01dd-77d8-94c6-38a8e01c148a","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.373017Z","updated_at":"2027-01-02T16:16:17.373017Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2d730-01e1-7601-919c-e6b3eb5fe01f', '2027-01-02 16:16:17.377922+00', 'order.confirmed', '01a2d730-01dd-77d8-94c6-38a8e01c148a', '{1,4}', '{"id":"01a2d730-01dd-77d8-94c6-38a8e01c148a","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.373017Z","updated_at":"2027-01-02T16:16:17.377148Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2d730-01f2-7632-bb7d-75b4c7b7e4eb', '2027-01-02 16:16:17.394406+00', 'order.fulfilled', '01a2d730-01dd-77d8-94c6-38a8e01c148a', '{1,2}', '{"id":"01a2d730-01dd-77d8-94c6-38a8e01c148a","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.373017Z","updated_at":"2027-01-02T16:16:17.391543Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2d730-01fb-78d3-9ec4-5d793d11aefd', '2027-01-02 16:16:17.403229+00', 'order.created', '01a2d730-01f8-794b-bb1d-88cd80164f28', '{1}', '{"id":"01a2d730-01f8-794b-bb1d-88cd80164f28","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.400001Z","updated_at":"2027-01-02T16:16:17.400001Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2d730-020f-7763-a05d-b9e29ce14a9b', '2027-01-02 16:16:17.423263+00', 'order.cancelled', '01a2d730-01f8-794b-bb1d-88cd80164f28', '{1}', '{"id":"01a2d730-01f8-794b-bb1d-88cd80164f28","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-02T16:16:17.400001Z","updated_at":"2027-01-02T16:16:17.411351Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2d730-0223-7d99-9ee0-606030406681', '2027-01-02 16:16:17.443189+00', 'order.created', '01a2d730-021f-7b36-b04e-979a414526aa', '{1}', '{"id":"01a2d730-021f-7b36-b04e-979a414526aa","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.439880Z","updated_at":"2027-01-02T16:16:17.439880Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2d730-0292-7ba5-aa92-9612a16032fa', '2027-01-02 16:16:17.554303+00', 'invoice.sent', 'invoice-42', '{1}', '{"invoice":42}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2d730-02a3-73cc-8e5e-3a87652edd9c', '2027-01-02 16:16:17.571779+00', 'invoice.paid', 'invoice-42', '{1}', '{ "invoice" : 42.0 }');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2d730-02ad-7522-abff-1837821c7064', '2027-01-02 16:16:17.581601+00', 'refund.made', NULL, '{3}', '[1,2]');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2d730-02b0-7d33-bf1d-cdc32b9950c8', '2027-01-02 16:16:17.584403+00', 'outboxd.delivery.failed', 'cd659b45-f1a3-4465-9b4b-7ead54cc72ab', '{2}', '{"destination_id" : "cd659b45-f1a3-4465-9b4b-7ead54cc72ab", "destination" : "warehouse", "summary" : "warehouse has newly failed deliveries: 1", "count" : 1}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2d730-02b5-78f4-b914-e1d9628239bb', '2027-01-02 16:16:17.589769+00', 'unheard.of', NULL, '{}', '"by anyone"');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2d730-02de-719a-b758-c1bfd0692f44', '2027-01-02 16:16:17.630605+00', 'outboxd.destination.down', 'b45ec0fb-b166-4ee9-ae22-e4f69456ab06', '{2}', '{"destination_id" : "b45ec0fb-b166-4ee9-ae22-e4f69456ab06", "destination" : "down", "summary" : "down is down: 1 first attempts failed in a row", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2d730-02f0-76da-b72b-ca8c8e5b60d2', '2027-01-02 16:16:17.648002+00', 'invoice.sent', 'invoice-43', '{1}', '{"invoice":43}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2d730-0321-77f5-be25-cca1787cdd7c', '2027-01-02 16:16:17.697105+00', 'order.created', '01a2d730-031f-7f26-bfac-39ed5cdeeb97', '{1}', '{"id":"01a2d730-031f-7f26-bfac-39ed5cdeeb97","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-02T16:16:18.695070Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.695070Z","updated_at":"2027-01-02T16:16:17.695070Z"}');
INSERT INTO outbox.gates VALUES (2, '2027-01-02 16:16:17.024533+00', 'by admin (key 05fc25d5)', NULL, false, 0, '2027-01-02 16:16:16.996699+00', NULL, 0, '2027-01-02 16:16:16.996699+00', 0);
INSERT INTO outbox.gates VALUES (4, NULL, NULL, NULL, false, 0, '2027-01-02 16:16:17.052847+00', NULL, 0, '2027-01-02 16:16:17.052847+00', 0);
INSERT INTO outbox.gates VALUES (5, NULL, NULL, NULL, false, 0, '2027-01-02 16:16:17.070187+00', NULL, 0, '2027-01-02 16:16:17.070187+00', 0);
INSERT INTO outbox.gates VALUES (1, NULL, NULL, NULL, false, 1, '2027-01-02 16:16:16.947136+00', NULL, 0, '2027-01-02 16:17:17.583984+00', 1008);
INSERT INTO outbox.gates VALUES (3, NULL, NULL, '2027-01-02 16:16:17.630384+00', true, 1, '2027-01-02 16:16:17.037191+00', NULL, 0, '2027-01-02 16:16:17.037191+00', 1013);
INSERT INTO outbox.history VALUES (2, '2027-01-02 16:16:17.115547+00', '2027-01-02 16:16:17.130914+00', 5, 'discarded', NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO outbox.history VALUES (3, '2027-01-02 16:16:17.337976+00', '2027-01-02 16:16:17.443862+00', 1, 'delivered', '2027-01-02 16:16:17.427862+00', 1, 15, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (5, '2027-01-02 16:16:17.374562+00', '2027-01-02 16:16:17.443862+00', 1, 'delivered', '2027-01-02 16:16:17.427862+00', 1, 15, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (8, '2027-01-02 16:16:17.403229+00', '2027-01-02 16:16:17.443862+00', 1, 'delivered', '2027-01-02 16:16:17.428862+00', 1, 15, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (4, '2027-01-02 16:16:17.358196+00', '2027-01-02 16:16:17.481387+00', 1, 'delivered', '2027-01-02 16:16:17.465387+00', 1, 16, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (6, '2027-01-02 16:16:17.377922+00', '2027-01-02 16:16:17.481387+00', 1, 'delivered', '2027-01-02 16:16:17.465387+00', 1, 15, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (9, '2027-01-02 16:16:17.423263+00', '2027-01-02 16:16:17.481387+00', 1, 'delivered', '2027-01-02 16:16:17.465387+00', 1, 15, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (10, '2027-01-02 16:16:17.443189+00', '2027-01-02 16:16:17.481387+00', 1, 'delivered', '2027-01-02 16:16:17.479387+00', 1, 2, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (7, '2027-01-02 16:16:17.394406+00', '2027-01-02 16:16:17.494151+00', 1, 'delivered', '2027-01-02 16:16:17.489151+00', 1, 5, 200, NULL, NULL);
INSERT INTO outbox.idempotency_keys VALUES ('e01b1029-9590-54a7-486c-d97ab1215cf2', 'a7036724-a4d0-6636-7408-1749f9e2acdd', '2027-01-02 16:16:17.106673+00', 201, '\x7b226964223a2230316132643733302d303064622d373636622d383864622d376162346665636638383039227d');
INSERT INTO outbox.idempotency_keys VALUES ('f4904810-2e2c-bcb4-7c6d-f14b5724b6a5', '93b18188-92e5-bd2a-bd84-ff4f0a3ca89b', '2027-01-02 16:16:17.309016+00', 201, '\x7b2264656c7461223a3130302c2272657365727665645f64656c7461223a302c22726561736f6e223a2264656c6976657279222c226f726465725f6964223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3330393031365a222c226f6e5f68616e64223a3130302c227265736572766564223a302c22617661696c61626c65223a3130307d');
INSERT INTO outbox.idempotency_keys VALUES ('4c5a9f58-8217-40c9-3ed2-3f8df3d4a04f', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 16:16:17.320189+00', 201, '\x7b226964223a2230316132643733302d303161382d373763322d626438662d343530386236363535666131222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3332303138395a222c22757064617465645f6174223a22323032372d30312d30325431363a31363a31372e3332303138395a222c22746f6b656e223a226f62785f6f726465725f30316132643733303031613837376332626438663435303862363635356661315f317430616e6477487775784f73466a35595f36335a6b7a46654b765555324b58227d');
INSERT INTO outbox.idempotency_keys VALUES ('3bd72016-7106-896a-808e-e9f364a182c6', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 16:16:17.373017+00', 201, '\x7b226964223a2230316132643733302d303164642d373764382d393463362d333861386530316331343861222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3337333031375a222c22757064617465645f6174223a22323032372d30312d30325431363a31363a31372e3337333031375a222c22746f6b656e223a226f62785f6f726465725f30316132643733303031646437376438393463363338613865303163313438615f4c674a45375a4d5042534443516971676a62594a36494f6942744946654e714a227d');
INSERT INTO outbox.idempotency_keys VALUES ('9829421e-cb28-bc0c-1a1c-c3f54b194bf4', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 16:16:17.400001+00', 201, '\x7b226964223a2230316132643733302d303166382d373934622d626231642d383863643830313634663238222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3430303030315a222c22757064617465645f6174223a22323032372d30312d30325431363a31363a31372e3430303030315a222c22746f6b656e223a226f62785f6f726465725f30316132643733303031663837393462626231643838636438303136346632385f466757547451457443326f674d6d396a626c7151695f52515a5f704d36502d4d227d');
INSERT INTO outbox.idempotency_keys VALUES ('fb688724-0c46-ef23-2c9c-091aa939686c', '68023243-b959-56d7-537e-ed9bb0ec246d', '2027-01-02 16:16:17.433573+00', 409, '\x7b22636f6465223a226f75745f6f665f73746f636b222c22737461747573223a3430392c227469746c65223a224f7574206f662073746f636b222c2264657461696c223a226d75672068617320393620617661696c61626c652c20616e6420313030302077657265206f7264657265642e222c226669656c64223a226c696e65735b305d2e7175616e74697479227d');
INSERT INTO outbox.idempotency_keys VALUES ('3a295a00-aae7-4758-6547-4d1d60c36e0c', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-02 16:16:17.43988+00', 201, '\x7b226964223a2230316132643733302d303231662d376233362d623034652d393739613431343532366161222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3433393838305a222c22757064617465645f6174223a22323032372d30312d30325431363a31363a31372e3433393838305a222c22746f6b656e223a226f62785f6f726465725f30316132643733303032316637623336623034653937396134313435323661615f444550614b626c6179514c5679395f6b4d7a4f31557273333543533155774b62227d');
INSERT INTO outbox.idempotency_keys VALUES ('9ab41bfb-8007-3314-8a03-5227dbbcfc23', 'b3458b0d-b999-d8f8-b02b-d5baa148e8d2', '2027-01-02 16:16:17.549648+00', 201, '\x7b226964223a2230316132643733302d303239322d376261352d616139322d393631326131363033326661227d');
INSERT INTO outbox.idempotency_keys VALUES ('b39ff408-42d8-f386-c1de-927f1ebd2319', '20439923-71c7-5491-6251-876a28b6945c', '2027-01-02 16:16:17.57993+00', 201, '\x7b226964223a2230316132643733302d303261642d373532322d616266662d313833373832316337303634227d');
INSERT INTO outbox.idempotency_keys VALUES ('de138f8a-1720-0078-267c-52ad8dffd1de', 'a08fcb37-b808-bb5f-2410-23edac8c909c', '2027-01-02 16:16:17.589322+00', 201, '\x7b226964223a2230316132643733302d303262352d373866342d623931342d653164393632383233396262227d');
INSERT INTO outbox.idempotency_keys VALUES ('672ba7b5-7839-94be-d1eb-626b7024a29a', '15f7c4e5-258f-b58d-b528-a9838d5dae4b', '2027-01-02 16:16:17.644165+00', 201, '\x7b226964223a2230316132643733302d303266302d373664612d623732622d636138633865356236306432227d');
INSERT INTO outbox.idempotency_keys VALUES ('818a3a1a-fea7-70d4-6d0a-832a8edce8fe', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-02 16:16:17.69507+00', 201, '\x7b226964223a2230316132643733302d303331662d376632362d626661632d333965643563646565623937222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a22323032372d30312d30325431363a31363a31382e3639353037305a222c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431363a31363a31372e3639353037305a222c22757064617465645f6174223a22323032372d30312d30325431363a31363a31372e3639353037305a222c22746f6b656e223a226f62785f6f726465725f30316132643733303033316637663236626661633339656435636465656239375f33367a6755443032365f5a47735f72676f43544769437569446c635152694141227d');
INSERT INTO outbox.jobs VALUES ('cleanup', '2027-01-02 16:16:17.329162+00');
INSERT INTO outbox.migrations VALUES (1, 'outbox tables', '2027-01-02 16:15:36.106094+00', true, '\xdc8ebb5af5f417bd7ca205a76d037ed8b670d4a8a22cd71d2b0f3cc0a6ade9a047635593e3f74274fc73e8e48f1d8119', 42693988);
INSERT INTO outbox.migrations VALUES (2, 'operation tables', '2027-01-02 16:15:36.149401+00', true, '\xda7e014642815e3aa10248a8dd40a4608963f5552cd6defa0ca74c56494ad198a6b036e36a7e5472a614c1b6303a3937', 12419778);
INSERT INTO outbox.migrations VALUES (3, 'shop tables', '2027-01-02 16:15:36.162627+00', true, '\x9703cb224bcfc235daf2b26ef9a7a264e37fd8de45cac11d6e0384417b6818052f9cc67e779d97581aaa3d5a62f80b23', 9732447);
INSERT INTO outbox.migrations VALUES (4, 'publish', '2027-01-02 16:15:36.172715+00', true, '\xe16f309ddcf23bbe34f754b014a77b6c908b53b94fe63bd93d89bcc6a9db8e63d870a63fcbc4d35f0619baff59ba9084', 2785245);
INSERT INTO outbox.migrations VALUES (5, 'transitions', '2027-01-02 16:15:36.17569+00', true, '\x64638094590f132501c0727b2abdfa40aa82df0697caa0250047b6a7a0b3b0b6931eeef769c33315bb1f33b9f8961e30', 1530752);
INSERT INTO outbox.migrations VALUES (6, 'record', '2027-01-02 16:15:36.177459+00', true, '\xc9c881f2f7079d9581f0c6bead1e3676defa179ee37e5658731c7ca11d0368f900b958058e71c0802fefe30c1dd76fb6', 1964946);
INSERT INTO outbox.migrations VALUES (7, 'claim', '2027-01-02 16:15:36.179688+00', true, '\x2569c5eacee63a7fd15d4c5c4cf82f48c467e0a9e8dbd40ce9f7b96d6804accfc01f60fb306aa372274637748f84e643', 1088582);
INSERT INTO outbox.migrations VALUES (8, 'exchange', '2027-01-02 16:15:36.180918+00', true, '\x5ca9f918ff41fffaa7d6addd1e9509e315241ff74ba760b29758a60a01103350c907bb4364f3e147b782561f62cc61de', 1416638);
INSERT INTO outbox.migrations VALUES (9, 'reading', '2027-01-02 16:15:36.18252+00', true, '\x1a64ef05bdbb3e99fd21d6d87fa240e7d20764aab7d82ecda70980f70dfe842bc4cc70759956615c87f5db3a52e62013', 2935296);
INSERT INTO outbox.queue VALUES (4, '2027-01-02 16:16:17.358196+00', '2027-01-02 16:16:17.358196+00', 4, 503, 4976826618122743808, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (6, '2027-01-02 16:16:17.377922+00', '2027-01-02 16:16:17.377922+00', 4, 503, 932971648043180272, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (7, '2027-01-02 16:16:17.394406+00', '2027-01-02 16:16:17.394406+00', 2, 503, 1028410373604846334, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (13, '2027-01-02 16:16:17.581601+00', '2027-01-02 17:12:40.328877+00', 3, 5, NULL, NULL, NULL, 'pending', 1, 1, false, '2027-01-02 16:16:17.626877+00', 3, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (16, '2027-01-02 16:16:17.630605+00', '2027-01-02 16:16:17.630605+00', 2, 161, -3732781782627479899, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (17, '2027-01-02 16:16:17.648002+00', '2027-01-02 16:16:17.648002+00', 1, 14, -4939493874759334222, -56486201934084952, '2027-01-02 16:16:27.649683+00', 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (18, '2027-01-02 16:16:17.697105+00', '2027-01-02 16:16:17.697105+00', 1, 469, -4047360261555582932, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (12, '2027-01-02 16:16:17.571779+00', '2027-01-02 16:16:17.571779+00', 1, 20, -9199076002490179814, NULL, NULL, 'held', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (11, '2027-01-02 16:16:17.554303+00', '2027-01-02 16:16:17.582921+00', 1, 14, -9199076002490179814, NULL, NULL, 'failed', 2, 2, false, '2027-01-02 16:16:17.576921+00', 5, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (14, '2027-01-02 16:16:17.584403+00', '2027-01-02 16:16:17.584403+00', 2, 157, 6144422645468816916, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_MTugdX8M9vTzu22gbL3v0Z13Ojj6jyZPH+cbnjRsv/U=', NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_jQc1ulPQYgV0MHkNmm7bdTvRXifOGrWrgk/6EWPeXho=', '2027-01-03 16:16:16.975011+00');
INSERT INTO outbox.signing_secrets VALUES (2, 'whsec_bUqMtdM/AMkpseobH35rXMw+MES7j7JLJoXnh4aVUXk=', NULL);
INSERT INTO outbox.signing_secrets VALUES (3, 'whsec_8Ch0q8jnQ0Ys1e6Mtol9/atHDlrzFdeFyKBLgJ2MjdM=', NULL);
INSERT INTO outbox.subscriptions VALUES ('invoice', 1, '{invoice.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 1, '{order.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 2, '{order.fulfilled}');
INSERT INTO outbox.subscriptions VALUES ('outboxd', 2, '{outboxd.%}');
INSERT INTO outbox.subscriptions VALUES ('refund', 3, '{refund.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 4, '{order.confirmed}');
INSERT INTO outbox.workers VALUES ('df837b68-6227-407a-bb65-7ef1f0e8481f', 'host:1', '0.1.0', '{webhook}', '2027-01-02 16:16:17.313851+00', '2027-01-02 16:16:17.313851+00');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 16:16:17.309016+00', 100, 0, 1, NULL, 'delivery');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-02 16:16:17.320189+00', 0, 2, 1, '01a2d730-01a8-77c2-bd8f-4508b6655fa1', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-02 16:16:17.373017+00', 0, 2, 1, '01a2d730-01dd-77d8-94c6-38a8e01c148a', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-02 16:16:17.386572+00', -2, -2, 1, '01a2d730-01dd-77d8-94c6-38a8e01c148a', 'fulfilled');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-02 16:16:17.400001+00', 0, 2, 1, '01a2d730-01f8-794b-bb1d-88cd80164f28', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-02 16:16:17.411083+00', 0, -2, 1, '01a2d730-01f8-794b-bb1d-88cd80164f28', 'released');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-02 16:16:17.43988+00', 0, 1, 1, '01a2d730-021f-7b36-b04e-979a414526aa', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-02 16:16:17.69507+00', 0, 1, 1, '01a2d730-031f-7f26-bfac-39ed5cdeeb97', 'reserved');
INSERT INTO outbox_shop.orders VALUES ('01a2d730-01a8-77c2-bd8f-4508b6655fa1', '2027-01-02 16:16:17.320189+00', NULL, 'confirmed', 'ada@example.com', '\xe9bca679e02b1b68e5ae1a853f47dc144ca9de1872562c734e732c4676e3b0f7', '{"id":"01a2d730-01a8-77c2-bd8f-4508b6655fa1","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.320189Z","updated_at":"2027-01-02T16:16:17.342982Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d730-01dd-77d8-94c6-38a8e01c148a', '2027-01-02 16:16:17.373017+00', NULL, 'fulfilled', 'ada@example.com', '\xb52ceb274206f1e14e38affeb5ab7c0f5cb6c248670282cb3ef01b03c41b73ed', '{"id":"01a2d730-01dd-77d8-94c6-38a8e01c148a","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.373017Z","updated_at":"2027-01-02T16:16:17.391543Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d730-01f8-794b-bb1d-88cd80164f28', '2027-01-02 16:16:17.400001+00', NULL, 'cancelled', 'ada@example.com', '\xc3a133215d1cb86a0a8d74f79f5a8bde86581e7bf461180a09864e179a61cacf', '{"id":"01a2d730-01f8-794b-bb1d-88cd80164f28","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-02T16:16:17.400001Z","updated_at":"2027-01-02T16:16:17.411351Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d730-021f-7b36-b04e-979a414526aa', '2027-01-02 16:16:17.43988+00', NULL, 'reserved', 'ada@example.com', '\x7e39d26786ea8adb7898c9312ef605f75b80668af35751c8c06a415cf0cb4391', '{"id":"01a2d730-021f-7b36-b04e-979a414526aa","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.439880Z","updated_at":"2027-01-02T16:16:17.439880Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d730-031f-7f26-bfac-39ed5cdeeb97', '2027-01-02 16:16:17.69507+00', '2027-01-02 16:16:18.69507+00', 'reserved', 'ada@example.com', '\x71be022186406bb7b13e7632294b55d13221e4f2b13871745bb2bd9ccdb29655', '{"id":"01a2d730-031f-7f26-bfac-39ed5cdeeb97","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-02T16:16:18.695070Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T16:16:17.695070Z","updated_at":"2027-01-02T16:16:17.695070Z"}');
INSERT INTO outbox_shop.products OVERRIDING SYSTEM VALUE VALUES (1, 'mug', 'mug', 'Product mug', 1200, 'USD', 98, 4);
SELECT pg_catalog.setval('outbox.audit_id_seq', 14, true);
SELECT pg_catalog.setval('outbox.destinations_number_seq', 5, true);
SELECT pg_catalog.setval('outbox.doorbell', 1, true);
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
REVOKE ALL ON FUNCTION outbox.claim(target integer, ordered boolean, token bigint, wanted integer, bytes bigint, untried_only boolean, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT more boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.claim_keys(keys uuid[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.clear_backoff(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.discard(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.discard_newest(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.due_destinations(kinds text[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.exchange(target integer, outcomes outbox.outcome[], released outbox.lease[], renewing outbox.lease[], holding boolean, token bigint, wanted integer, bytes bigint, OUT version integer, OUT health text, OUT renewed integer, OUT seqs bigint[], OUT attempt_counts integer[], OUT tries smallint[], OUT start_in_ms double precision, OUT next_in_ms double precision) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.finished_before(seq bigint, destinations integer[], cutoff timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.first_uuid_at(moment timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.health(gate outbox.gates, deleted_at timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.pause(target integer, reason text) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.publish(type text, data json, key text) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.record(target integer, outcomes outbox.outcome[], ordered boolean, OUT succeeded integer, OUT first_tries_failed_since integer, OUT given_up integer, OUT gone boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.replay_delivered(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.replay_failed(target integer, seqs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.reset_breaker(target integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.ring(destinations integer[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.settle(target integer, outcomes outbox.outcome[], ordered boolean, threshold integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.wake_next(key_hashes bigint[]) FROM PUBLIC;
