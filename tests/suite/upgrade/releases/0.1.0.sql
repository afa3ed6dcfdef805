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
    unqueued  bigint;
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
        RETURNING 1
    )
    SELECT array_agg(id), max(destinations), sum(cardinality(destinations)) - (SELECT count(*) FROM queued)
    INTO ids, reached, unqueued FROM published;
    IF unqueued > 0 THEN
        RAISE 'outbox.append: % deliveries were not written', unqueued;
    END IF;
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
INSERT INTO outbox.activity VALUES ('2027-01-02 17:03:00+00', 1, '2027-01-02 17:03:58.572604+00', 8, 2, 31);
INSERT INTO outbox.activity VALUES ('2027-01-02 17:03:00+00', 3, '2027-01-02 17:03:58.633057+00', 0, 1, 1);
INSERT INTO outbox.api_keys VALUES ('2aeece2c-e48a-4a37-98a6-8520117d3fba', 'storefront', 'storefront', '\xe8c573a0bf7cc90a7481fb918ab45da1c825d71f13a73a114543eda4222f7543', '2027-01-02 17:03:58.045712+00', NULL);
INSERT INTO outbox.api_keys VALUES ('d52e18e2-12d7-4992-86e2-8be2d0350a6b', 'backend', 'backend', '\x1f07a7afab94b8d700dd2e001847063e0f2ccbaed32e0cdc297d4a94a8ae9e4e', '2027-01-02 17:03:58.097808+00', NULL);
INSERT INTO outbox.api_keys VALUES ('41afcb55-e8ee-4d21-970f-c9be149c6484', 'operator', 'operator', '\x3212bdff7d0c07cab3291d3c4b4c412de068a7ca57ad1e04168a77ff41c0329a', '2027-01-02 17:03:58.143617+00', NULL);
INSERT INTO outbox.api_keys VALUES ('b8546d5c-395c-4159-943f-b24e73376516', 'admin', 'admin', '\xea47bebcd0a995a67921bd94442a7c1a435d0898624c321bed03be928d31d13e', '2027-01-02 17:03:58.189585+00', NULL);
INSERT INTO outbox.api_keys VALUES ('1ee373e4-6c7d-4416-bb7e-d83889c131df', 'revoked', 'backend', '\xdd4c5338bba83d8220e09cf4da713d5ab5ffd0eb82c528fa739e6419bfdabc13', '2027-01-02 17:03:58.708029+00', '2027-01-02 17:03:58.756454+00');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-02 17:03:58.376606+00', 'admin (key b8546d5c)', 'destination.create', 'warehouse', '{"id": "a3c4b0ed-2ab6-4e09-aa6e-ccf397c30169", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-02 17:03:58.385265+00', 'admin (key b8546d5c)', 'destination.rotate-secret', 'warehouse', '{"id": "a3c4b0ed-2ab6-4e09-aa6e-ccf397c30169"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-02 17:03:58.390459+00', 'admin (key b8546d5c)', 'destination.create', 'ledger', '{"id": "5e4897cd-789a-4066-aefd-f0a7f3618b2e", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-02 17:03:58.395591+00', 'admin (key b8546d5c)', 'destination.pause', 'ledger', '{"id": "5e4897cd-789a-4066-aefd-f0a7f3618b2e"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-02 17:03:58.405777+00', 'admin (key b8546d5c)', 'destination.create', 'down', '{"id": "90334e2e-5f70-4eeb-9702-7908a5cd7188", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-02 17:03:58.40955+00', 'admin (key b8546d5c)', 'destination.create', 'receipts', '{"id": "c0ba2ac2-ef04-49c5-bb9a-e2230b9a2a99", "kind": "email"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-02 17:03:58.416219+00', 'admin (key b8546d5c)', 'destination.create', 'retired', '{"id": "9a857eb0-360b-486f-b0b8-a2f7fd7c8c4f", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-02 17:03:58.434503+00', 'admin (key b8546d5c)', 'destination.delete', 'retired', '{"id": "9a857eb0-360b-486f-b0b8-a2f7fd7c8c4f", "discard": true}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 17:03:58.045712+00', 'someone (command line)', 'key.create', 'storefront', '{"id": "2aeece2c-e48a-4a37-98a6-8520117d3fba", "role": "storefront"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-02 17:03:58.097808+00', 'someone (command line)', 'key.create', 'backend', '{"id": "d52e18e2-12d7-4992-86e2-8be2d0350a6b", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-02 17:03:58.143617+00', 'someone (command line)', 'key.create', 'operator', '{"id": "41afcb55-e8ee-4d21-970f-c9be149c6484", "role": "operator"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-02 17:03:58.189585+00', 'someone (command line)', 'key.create', 'admin', '{"id": "b8546d5c-395c-4159-943f-b24e73376516", "role": "admin"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-02 17:03:58.708029+00', 'someone (command line)', 'key.create', 'revoked', '{"id": "1ee373e4-6c7d-4416-bb7e-d83889c131df", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-02 17:03:58.756454+00', 'someone (command line)', 'key.revoke', 'revoked', '{"id": "1ee373e4-6c7d-4416-bb7e-d83889c131df", "role": "backend"}');
INSERT INTO outbox.console_sessions VALUES ('\x1e2952b478968fb69e105423445683880726a3929232c26772e629d7ecf762cd', '41afcb55-e8ee-4d21-970f-c9be149c6484', '2027-01-03 05:03:59.901164+00');
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (1, 'a3c4b0ed-2ab6-4e09-aa6e-ccf397c30169', '{"url": "http://127.0.0.1:44225/hook", "body": null, "kind": "webhook", "name": "warehouse", "retry": {"max_attempts": 2, "max_delay_ms": 21600000, "first_delay_ms": 1}, "method": "POST", "headers": {"Authorization": "Bearer sample"}, "ordered": true, "timeout_ms": 60000, "event_types": ["order.*", "invoice.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 2, '2027-01-02 17:03:58.376606+00', '2027-01-02 17:03:58.385265+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (2, '5e4897cd-789a-4066-aefd-f0a7f3618b2e', '{"url": "http://127.0.0.1:44225/hook", "body": "{\"event\": \"{{ id }}\"}", "kind": "webhook", "name": "ledger", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "PUT", "headers": {}, "ordered": false, "timeout_ms": 15000, "event_types": ["order.fulfilled", "outboxd.*"], "max_in_flight": 64, "rate_per_second": 100.0, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 17:03:58.390459+00', '2027-01-02 17:03:58.390459+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (3, '90334e2e-5f70-4eeb-9702-7908a5cd7188', '{"url": "http://127.0.0.1:44225/hook", "body": null, "kind": "webhook", "name": "down", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 3600000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["refund.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 1}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 17:03:58.405777+00', '2027-01-02 17:03:58.405777+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (4, 'c0ba2ac2-ef04-49c5-bb9a-e2230b9a2a99', '{"to": "{{ data.customer.email }}", "from": "Shop <shop@example.com>", "html": "<p>Thank you.</p>", "kind": "email", "name": "receipts", "text": "Thank you.", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "ordered": true, "subject": "Order {{ data.id }}", "timeout_ms": 15000, "event_types": ["order.confirmed"], "max_in_flight": 4, "rate_per_second": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 17:03:58.40955+00', '2027-01-02 17:03:58.40955+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (5, '9a857eb0-360b-486f-b0b8-a2f7fd7c8c4f', '{"url": "http://127.0.0.1:44225/hook", "body": null, "kind": "webhook", "name": "retired", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["retired.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-02 17:03:58.416219+00', '2027-01-02 17:03:58.416219+00', '2027-01-02 17:03:58.434503+00');
INSERT INTO outbox.earlier_attempts VALUES (11, 1, 1, '2027-01-02 17:03:58.606758+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2d75b-a9bf-7d53-b2f9-cf895380055c', '2027-01-02 17:03:58.399541+00', 'outboxd.destination.paused', '5e4897cd-789a-4066-aefd-f0a7f3618b2e', '{}', '{"destination_id" : "5e4897cd-789a-4066-aefd-f0a7f3618b2e", "destination" : "ledger", "summary" : "ledger is paused: by admin (key b8546d5c)", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2d75b-a9dc-7073-89fe-07fb2104c132', '2027-01-02 17:03:58.428417+00', 'retired.early', NULL, '{5}', '{}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2d75b-aa3b-7a80-925e-564bcd2f3cfb', '2027-01-02 17:03:58.52374+00', 'order.created', '01a2d75b-aa39-74b5-910b-dd5dca3fdb47', '{1}', '{"id":"01a2d75b-aa39-74b5-910b-dd5dca3fdb47","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.521219Z","updated_at":"2027-01-02T17:03:58.521219Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2d75b-aa44-789b-b382-9238cd5cde75', '2027-01-02 17:03:58.532236+00', 'order.confirmed', '01a2d75b-aa39-74b5-910b-dd5dca3fdb47', '{1,4}', '{"id":"01a2d75b-aa39-74b5-910b-dd5dca3fdb47","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.521219Z","updated_at":"2027-01-02T17:03:58.527508Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2d75b-aa4d-7d99-8b6d-874b4edf29b9', '2027-01-02 17:03:58.541399+00', 'order.created', '01a2d75b-aa47-7874-88f7-e23a83bcac7c', '{1}', '{"id":"01a2d75b-aa47-7874-88f7-e23a83bcac7c","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.535634Z","updated_at":"2027-01-02T17:03:58.535634Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2d75b-aa51-7c68-9ed7-9fa9f8eaa4b6', '2027-01-02 17:03:58.545341+00', 'order.confirmed', '01a2d75b-aa47-7874-88f7-e23a83bcac7c', '{1,4}', '{"id":"01a2d75b-aa47-7874-88f7-e23a83bcac7c","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.535634Z","updated_at":"2027-01-02T17:03:58.544461Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2d75b-aa58-73e7-a3cf-ac3b2ba90b53', '2027-01-02 17:03:58.552671+00', 'order.fulfilled', '01a2d75b-aa47-7874-88f7-e23a83bcac7c', '{1,2}', '{"id":"01a2d75b-aa47-7874-88f7-e23a83bcac7c","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.535634Z","updated_at":"2027-01-02T17:03:58.548586Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2d75b-aa5e-7b80-ba59-e87e3bf478db', '2027-01-02 17:03:58.558608+00', 'order.created', '01a2d75b-aa5c-7730-aaae-96272095d96b', '{1}', '{"id":"01a2d75b-aa5c-7730-aaae-96272095d96b","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.556195Z","updated_at":"2027-01-02T17:03:58.556195Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2d75b-aa64-74e2-89b1-b1b2cc26851a', '2027-01-02 17:03:58.564587+00', 'order.cancelled', '01a2d75b-aa5c-7730-aaae-96272095d96b', '{1}', '{"id":"01a2d75b-aa5c-7730-aaae-96272095d96b","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-02T17:03:58.556195Z","updated_at":"2027-01-02T17:03:58.562911Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2d75b-aa6b-737b-849a-acace6de10c3', '2027-01-02 17:03:58.571524+00', 'order.created', '01a2d75b-aa69-72e4-a694-8a716180bf19', '{1}', '{"id":"01a2d75b-aa69-72e4-a694-8a716180bf19","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.569796Z","updated_at":"2027-01-02T17:03:58.569796Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2d75b-aa8b-7c6d-a1cc-8d6ec05eab82', '2027-01-02 17:03:58.603534+00', 'invoice.sent', 'invoice-42', '{1}', '{"invoice":42}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2d75b-aa96-7f52-9e0b-484bc7afc7dc', '2027-01-02 17:03:58.614744+00', 'outboxd.delivery.failed', 'a3c4b0ed-2ab6-4e09-aa6e-ccf397c30169', '{2}', '{"destination_id" : "a3c4b0ed-2ab6-4e09-aa6e-ccf397c30169", "destination" : "warehouse", "summary" : "warehouse has newly failed deliveries: 1", "count" : 1}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2d75b-aa97-7ae7-a40a-1bf1ac6c22c1', '2027-01-02 17:03:58.615148+00', 'invoice.paid', 'invoice-42', '{1}', '{ "invoice" : 42.0 }');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2d75b-aa9e-7a97-bbbd-e632d808d75c', '2027-01-02 17:03:58.622059+00', 'refund.made', NULL, '{3}', '[1,2]');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2d75b-aaa4-7b9f-8a32-69a4aebd3105', '2027-01-02 17:03:58.628367+00', 'unheard.of', NULL, '{}', '"by anyone"');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2d75b-aaa9-71cc-9023-c350f13f1eba', '2027-01-02 17:03:58.633873+00', 'outboxd.destination.down', '90334e2e-5f70-4eeb-9702-7908a5cd7188', '{2}', '{"destination_id" : "90334e2e-5f70-4eeb-9702-7908a5cd7188", "destination" : "down", "summary" : "down is down: 1 first attempts failed in a row", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2d75b-aab8-76d5-99e4-401ed2d42af6', '2027-01-02 17:03:58.648593+00', 'invoice.sent', 'invoice-43', '{1}', '{"invoice":43}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2d75b-aace-775e-90e3-d5f851f9f03a', '2027-01-02 17:03:58.670117+00', 'order.created', '01a2d75b-aacc-7b6d-a35e-9c8667bd429e', '{1}', '{"id":"01a2d75b-aacc-7b6d-a35e-9c8667bd429e","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-02T17:03:59.668162Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.668162Z","updated_at":"2027-01-02T17:03:58.668162Z"}');
INSERT INTO outbox.gates VALUES (2, '2027-01-02 17:03:58.398978+00', 'by admin (key b8546d5c)', NULL, false, 0, '2027-01-02 17:03:58.390459+00', NULL, 0, '2027-01-02 17:03:58.390459+00', 0);
INSERT INTO outbox.gates VALUES (4, NULL, NULL, NULL, false, 0, '2027-01-02 17:03:58.40955+00', NULL, 0, '2027-01-02 17:03:58.40955+00', 0);
INSERT INTO outbox.gates VALUES (5, NULL, NULL, NULL, false, 0, '2027-01-02 17:03:58.416219+00', NULL, 0, '2027-01-02 17:03:58.416219+00', 0);
INSERT INTO outbox.gates VALUES (1, NULL, NULL, NULL, false, 1, '2027-01-02 17:03:58.376606+00', NULL, 0, '2027-01-02 17:04:58.614174+00', 1005);
INSERT INTO outbox.gates VALUES (3, NULL, NULL, '2027-01-02 17:03:58.633609+00', true, 1, '2027-01-02 17:03:58.405777+00', NULL, 0, '2027-01-02 17:03:58.405777+00', 1014);
INSERT INTO outbox.history VALUES (2, '2027-01-02 17:03:58.428417+00', '2027-01-02 17:03:58.438834+00', 5, 'discarded', NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO outbox.history VALUES (3, '2027-01-02 17:03:58.52374+00', '2027-01-02 17:03:58.572604+00', 1, 'delivered', '2027-01-02 17:03:58.563604+00', 1, 8, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (5, '2027-01-02 17:03:58.541399+00', '2027-01-02 17:03:58.572604+00', 1, 'delivered', '2027-01-02 17:03:58.564604+00', 1, 7, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (8, '2027-01-02 17:03:58.558608+00', '2027-01-02 17:03:58.572604+00', 1, 'delivered', '2027-01-02 17:03:58.570604+00', 1, 2, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (10, '2027-01-02 17:03:58.571524+00', '2027-01-02 17:03:58.588466+00', 1, 'delivered', '2027-01-02 17:03:58.585466+00', 1, 3, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (4, '2027-01-02 17:03:58.532236+00', '2027-01-02 17:03:58.588466+00', 1, 'delivered', '2027-01-02 17:03:58.584466+00', 1, 3, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (6, '2027-01-02 17:03:58.545341+00', '2027-01-02 17:03:58.588466+00', 1, 'delivered', '2027-01-02 17:03:58.585466+00', 1, 3, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (9, '2027-01-02 17:03:58.564587+00', '2027-01-02 17:03:58.588466+00', 1, 'delivered', '2027-01-02 17:03:58.585466+00', 1, 3, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (7, '2027-01-02 17:03:58.552671+00', '2027-01-02 17:03:58.590852+00', 1, 'delivered', '2027-01-02 17:03:58.590852+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.idempotency_keys VALUES ('0560d006-51ee-e73f-e07f-e7f9266e86cc', 'a7036724-a4d0-6636-7408-1749f9e2acdd', '2027-01-02 17:03:58.424427+00', 201, '\x7b226964223a2230316132643735622d613964632d373037332d383966652d303766623231303463313332227d');
INSERT INTO outbox.idempotency_keys VALUES ('4b823533-3564-19ef-443e-43fb2c44b412', '93b18188-92e5-bd2a-bd84-ff4f0a3ca89b', '2027-01-02 17:03:58.514245+00', 201, '\x7b2264656c7461223a3130302c2272657365727665645f64656c7461223a302c22726561736f6e223a2264656c6976657279222c226f726465725f6964223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3531343234355a222c226f6e5f68616e64223a3130302c227265736572766564223a302c22617661696c61626c65223a3130307d');
INSERT INTO outbox.idempotency_keys VALUES ('534d4661-c1e2-36ed-a445-425deeb06441', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 17:03:58.521219+00', 201, '\x7b226964223a2230316132643735622d616133392d373462352d393130622d646435646361336664623437222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3532313231395a222c22757064617465645f6174223a22323032372d30312d30325431373a30333a35382e3532313231395a222c22746f6b656e223a226f62785f6f726465725f30316132643735626161333937346235393130626464356463613366646234375f6e546874536f624b55345f4366385a33506f526755396a775230534f767a324a227d');
INSERT INTO outbox.idempotency_keys VALUES ('23e4d2d5-922b-c403-a6da-e1dfb4db1eaa', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 17:03:58.535634+00', 201, '\x7b226964223a2230316132643735622d616134372d373837342d383866372d653233613833626361633763222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3533353633345a222c22757064617465645f6174223a22323032372d30312d30325431373a30333a35382e3533353633345a222c22746f6b656e223a226f62785f6f726465725f30316132643735626161343737383734383866376532336138336263616337635f5747704b59476d7163486e4d395953743351677862696f462d4c363638494d6d227d');
INSERT INTO outbox.idempotency_keys VALUES ('4371716c-b652-1ae2-7e99-fc3bd46413af', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-02 17:03:58.556195+00', 201, '\x7b226964223a2230316132643735622d616135632d373733302d616161652d393632373230393564393662222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3535363139355a222c22757064617465645f6174223a22323032372d30312d30325431373a30333a35382e3535363139355a222c22746f6b656e223a226f62785f6f726465725f30316132643735626161356337373330616161653936323732303935643936625f534358766364304a513379717259596f6c425a77376666614d51797274515556227d');
INSERT INTO outbox.idempotency_keys VALUES ('ca8cc344-7399-452c-758d-392155bc101d', '68023243-b959-56d7-537e-ed9bb0ec246d', '2027-01-02 17:03:58.567457+00', 409, '\x7b22636f6465223a226f75745f6f665f73746f636b222c22737461747573223a3430392c227469746c65223a224f7574206f662073746f636b222c2264657461696c223a226d75672068617320393620617661696c61626c652c20616e6420313030302077657265206f7264657265642e222c226669656c64223a226c696e65735b305d2e7175616e74697479227d');
INSERT INTO outbox.idempotency_keys VALUES ('3a295a00-aae7-4758-6547-4d1d60c36e0c', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-02 17:03:58.569796+00', 201, '\x7b226964223a2230316132643735622d616136392d373265342d613639342d386137313631383062663139222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3536393739365a222c22757064617465645f6174223a22323032372d30312d30325431373a30333a35382e3536393739365a222c22746f6b656e223a226f62785f6f726465725f30316132643735626161363937326534613639343861373136313830626631395f4937375f654a387532307447466f437732426c634e33616b484a65593362644e227d');
INSERT INTO outbox.idempotency_keys VALUES ('ed3bbf88-67cb-7f50-95dd-72662056a6be', 'b3458b0d-b999-d8f8-b02b-d5baa148e8d2', '2027-01-02 17:03:58.603039+00', 201, '\x7b226964223a2230316132643735622d616138622d376336642d613163632d386436656330356561623832227d');
INSERT INTO outbox.idempotency_keys VALUES ('50558b7f-9014-1382-b32f-b5d0f7ee6448', '20439923-71c7-5491-6251-876a28b6945c', '2027-01-02 17:03:58.621382+00', 201, '\x7b226964223a2230316132643735622d616139652d376139372d626262642d653633326438303864373563227d');
INSERT INTO outbox.idempotency_keys VALUES ('924cb774-c82b-afa6-e0ac-253ae0134536', 'a08fcb37-b808-bb5f-2410-23edac8c909c', '2027-01-02 17:03:58.626604+00', 201, '\x7b226964223a2230316132643735622d616161342d376239662d386133322d363961346165626433313035227d');
INSERT INTO outbox.idempotency_keys VALUES ('d5586aae-783e-c0fa-8702-2e21fa0ced5d', '15f7c4e5-258f-b58d-b528-a9838d5dae4b', '2027-01-02 17:03:58.647262+00', 201, '\x7b226964223a2230316132643735622d616162382d373664352d393965342d343031656432643432616636227d');
INSERT INTO outbox.idempotency_keys VALUES ('ca9aa044-ad57-f1ff-2e76-bea6372b3155', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-02 17:03:58.668162+00', 201, '\x7b226964223a2230316132643735622d616163632d376236642d613335652d396338363637626434323965222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a22323032372d30312d30325431373a30333a35392e3636383136325a222c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30325431373a30333a35382e3636383136325a222c22757064617465645f6174223a22323032372d30312d30325431373a30333a35382e3636383136325a222c22746f6b656e223a226f62785f6f726465725f30316132643735626161636337623664613335653963383636376264343239655f35774c594e6f476f635041544866514f71795563556d4a50516955636e383939227d');
INSERT INTO outbox.jobs VALUES ('cleanup', '2027-01-02 17:03:58.515565+00');
INSERT INTO outbox.migrations VALUES (1, 'outbox tables', '2027-01-02 17:03:57.950602+00', true, '\xdc8ebb5af5f417bd7ca205a76d037ed8b670d4a8a22cd71d2b0f3cc0a6ade9a047635593e3f74274fc73e8e48f1d8119', 17884138);
INSERT INTO outbox.migrations VALUES (2, 'operation tables', '2027-01-02 17:03:57.969008+00', true, '\xda7e014642815e3aa10248a8dd40a4608963f5552cd6defa0ca74c56494ad198a6b036e36a7e5472a614c1b6303a3937', 7721084);
INSERT INTO outbox.migrations VALUES (3, 'shop tables', '2027-01-02 17:03:57.977153+00', true, '\x9703cb224bcfc235daf2b26ef9a7a264e37fd8de45cac11d6e0384417b6818052f9cc67e779d97581aaa3d5a62f80b23', 4899331);
INSERT INTO outbox.migrations VALUES (4, 'publish', '2027-01-02 17:03:57.982323+00', true, '\xeb3ce682ce1cf705db941656b3556b3594f64679d17411f002fb3236be8cd0626b2dd5a3321606b803c0ae94e58bc806', 1643093);
INSERT INTO outbox.migrations VALUES (5, 'transitions', '2027-01-02 17:03:57.984142+00', true, '\x64638094590f132501c0727b2abdfa40aa82df0697caa0250047b6a7a0b3b0b6931eeef769c33315bb1f33b9f8961e30', 1404324);
INSERT INTO outbox.migrations VALUES (6, 'record', '2027-01-02 17:03:57.985717+00', true, '\xc9c881f2f7079d9581f0c6bead1e3676defa179ee37e5658731c7ca11d0368f900b958058e71c0802fefe30c1dd76fb6', 1603718);
INSERT INTO outbox.migrations VALUES (7, 'claim', '2027-01-02 17:03:57.987493+00', true, '\x2569c5eacee63a7fd15d4c5c4cf82f48c467e0a9e8dbd40ce9f7b96d6804accfc01f60fb306aa372274637748f84e643', 817253);
INSERT INTO outbox.migrations VALUES (8, 'exchange', '2027-01-02 17:03:57.988427+00', true, '\x5ca9f918ff41fffaa7d6addd1e9509e315241ff74ba760b29758a60a01103350c907bb4364f3e147b782561f62cc61de', 1290521);
INSERT INTO outbox.migrations VALUES (9, 'reading', '2027-01-02 17:03:57.989836+00', true, '\x1a64ef05bdbb3e99fd21d6d87fa240e7d20764aab7d82ecda70980f70dfe842bc4cc70759956615c87f5db3a52e62013', 2440558);
INSERT INTO outbox.queue VALUES (4, '2027-01-02 17:03:58.532236+00', '2027-01-02 17:03:58.532236+00', 4, 503, 214039194759611609, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (6, '2027-01-02 17:03:58.545341+00', '2027-01-02 17:03:58.545341+00', 4, 503, 3330205657298135839, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (17, '2027-01-02 17:03:58.648593+00', '2027-01-02 17:03:58.648593+00', 1, 14, -4939493874759334222, -3248960943781762160, '2027-01-02 17:04:08.651493+00', 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (7, '2027-01-02 17:03:58.552671+00', '2027-01-02 17:03:58.552671+00', 2, 503, 8368611094010380782, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (18, '2027-01-02 17:03:58.670117+00', '2027-01-02 17:03:58.670117+00', 1, 469, 2369639758732043325, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (11, '2027-01-02 17:03:58.603534+00', '2027-01-02 17:03:58.613425+00', 1, 14, -9199076002490179814, NULL, NULL, 'failed', 2, 2, false, '2027-01-02 17:03:58.612425+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (12, '2027-01-02 17:03:58.614744+00', '2027-01-02 17:03:58.614744+00', 2, 157, -8146839396161592171, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (13, '2027-01-02 17:03:58.615148+00', '2027-01-02 17:03:58.615148+00', 1, 20, -9199076002490179814, NULL, NULL, 'held', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (14, '2027-01-02 17:03:58.622059+00', '2027-01-02 17:59:51.630057+00', 3, 5, NULL, NULL, NULL, 'pending', 1, 1, false, '2027-01-02 17:03:58.632057+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (16, '2027-01-02 17:03:58.633873+00', '2027-01-02 17:03:58.633873+00', 2, 161, -6767245565034118656, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_fLKiI2PScV5ZjQjtpag0VbqMbyrIltrr18oWxul17/o=', NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_EzPiQ0h52yeJgqf+a4XPPtT+foRR6Sn6rjQZlJy9+bM=', '2027-01-03 17:03:58.385265+00');
INSERT INTO outbox.signing_secrets VALUES (2, 'whsec_Zha/AjTzoAZRTAdAf7gqeuFmxh3ktWGhWtqtfq6otR0=', NULL);
INSERT INTO outbox.signing_secrets VALUES (3, 'whsec_0HbWOgOvl4TqBRWwRSZ4HmRmaioisgiYwuTNAjwUb7k=', NULL);
INSERT INTO outbox.subscriptions VALUES ('invoice', 1, '{invoice.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 1, '{order.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 2, '{order.fulfilled}');
INSERT INTO outbox.subscriptions VALUES ('outboxd', 2, '{outboxd.%}');
INSERT INTO outbox.subscriptions VALUES ('refund', 3, '{refund.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 4, '{order.confirmed}');
INSERT INTO outbox.workers VALUES ('c33c50e2-499c-48e7-b7c9-a492fe4d9aa3', 'host:1', '0.1.0', '{webhook}', '2027-01-02 17:03:58.511357+00', '2027-01-02 17:03:58.511357+00');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 17:03:58.514245+00', 100, 0, 1, NULL, 'delivery');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-02 17:03:58.521219+00', 0, 2, 1, '01a2d75b-aa39-74b5-910b-dd5dca3fdb47', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-02 17:03:58.535634+00', 0, 2, 1, '01a2d75b-aa47-7874-88f7-e23a83bcac7c', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-02 17:03:58.54834+00', -2, -2, 1, '01a2d75b-aa47-7874-88f7-e23a83bcac7c', 'fulfilled');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-02 17:03:58.556195+00', 0, 2, 1, '01a2d75b-aa5c-7730-aaae-96272095d96b', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-02 17:03:58.56265+00', 0, -2, 1, '01a2d75b-aa5c-7730-aaae-96272095d96b', 'released');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-02 17:03:58.569796+00', 0, 1, 1, '01a2d75b-aa69-72e4-a694-8a716180bf19', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-02 17:03:58.668162+00', 0, 1, 1, '01a2d75b-aacc-7b6d-a35e-9c8667bd429e', 'reserved');
INSERT INTO outbox_shop.orders VALUES ('01a2d75b-aa39-74b5-910b-dd5dca3fdb47', '2027-01-02 17:03:58.521219+00', NULL, 'confirmed', 'ada@example.com', '\x626c260ed842e5393eee78598c28845db1bb0c9c99de78914fc903caf4904205', '{"id":"01a2d75b-aa39-74b5-910b-dd5dca3fdb47","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.521219Z","updated_at":"2027-01-02T17:03:58.527508Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d75b-aa47-7874-88f7-e23a83bcac7c', '2027-01-02 17:03:58.535634+00', NULL, 'fulfilled', 'ada@example.com', '\xb3ecf3a2b569b7da77a4ce1d13b791c8462e3d16d09b3ad6e4d6756073373754', '{"id":"01a2d75b-aa47-7874-88f7-e23a83bcac7c","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.535634Z","updated_at":"2027-01-02T17:03:58.548586Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d75b-aa5c-7730-aaae-96272095d96b', '2027-01-02 17:03:58.556195+00', NULL, 'cancelled', 'ada@example.com', '\xb495eb300dd61ebf61c965a07ece98a49401da911164e6626480d36932805ab7', '{"id":"01a2d75b-aa5c-7730-aaae-96272095d96b","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-02T17:03:58.556195Z","updated_at":"2027-01-02T17:03:58.562911Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d75b-aa69-72e4-a694-8a716180bf19', '2027-01-02 17:03:58.569796+00', NULL, 'reserved', 'ada@example.com', '\xf36263bb6a9f2505155c668d27ace673e22dbdadb01c21297f592205d097da99', '{"id":"01a2d75b-aa69-72e4-a694-8a716180bf19","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.569796Z","updated_at":"2027-01-02T17:03:58.569796Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2d75b-aacc-7b6d-a35e-9c8667bd429e', '2027-01-02 17:03:58.668162+00', '2027-01-02 17:03:59.668162+00', 'reserved', 'ada@example.com', '\x32d3574d0c20a5cfe68068e471472435e86ae5da10a7f9e127ce892b0676f48a', '{"id":"01a2d75b-aacc-7b6d-a35e-9c8667bd429e","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-02T17:03:59.668162Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-02T17:03:58.668162Z","updated_at":"2027-01-02T17:03:58.668162Z"}');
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
