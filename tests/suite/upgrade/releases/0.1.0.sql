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
    random   text := gen_random_uuid();
    id_head  text := left(outbox.first_uuid_at(moment)::text, 15) || substr(random, 16, 9);
    id_tail  bigint := ('x' || right(random, 12))::bit(48)::bigint;
    ids      uuid[] := '{}';
    reached  int[];
    missing  bigint;
BEGIN
    FOR number IN 1..cardinality(types) LOOP
        ids[number] := id_head || right(to_hex(x'1000000000000'::bigint + id_tail + number), 12);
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
        PERFORM outbox.ring(reached);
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
CREATE FUNCTION outbox.ring(destinations integer[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF nextval('outbox.doorbell') = 1 THEN
        -- A payload must stay under 8000 bytes. The poll that follows finds the rest.
        PERFORM pg_notify('outboxd', array_to_string(destinations[:500], ','));
    END IF;
END $$;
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
INSERT INTO outbox.activity VALUES ('2027-01-04 16:56:00+00', 1, '2027-01-04 16:56:01.242906+00', 8, 2, 12);
INSERT INTO outbox.activity VALUES ('2027-01-04 16:56:00+00', 3, '2027-01-04 16:56:01.282695+00', 0, 1, 1);
INSERT INTO outbox.api_keys VALUES ('e4188db5-335d-473e-a340-9b9a033e6e72', 'storefront', 'storefront', '\x1b0866e710e2d18d27e7a6a61b9359f16495a399204ec722934537918649cf49', '2027-01-04 16:56:00.840079+00', NULL);
INSERT INTO outbox.api_keys VALUES ('0ee59781-2b85-4c42-be65-46c5d80fe783', 'backend', 'backend', '\x71afee878ec499f1a89c1a9a94b9c86fc285dd2520ec791849a54786407558f7', '2027-01-04 16:56:00.88605+00', NULL);
INSERT INTO outbox.api_keys VALUES ('fc3996d7-0a3f-44bd-8f63-42b4a689e58d', 'operator', 'operator', '\xdbf70bcbde305d037b25067c80332c201fef35988d58a13dfd232abc04faaf59', '2027-01-04 16:56:00.923011+00', NULL);
INSERT INTO outbox.api_keys VALUES ('0f42b6fc-b7e2-4732-92d3-72864f096574', 'admin', 'admin', '\xbf7aa3b7d9e757931e92e3752ce01a780861b4f6c963f948cf9ece372965d287', '2027-01-04 16:56:00.96693+00', NULL);
INSERT INTO outbox.api_keys VALUES ('30f97a58-3c14-4120-acfb-6f03d7881df7', 'revoked', 'backend', '\x0effa8f18eaf901c483202d66942e6e2a2a1c0cee5773188e2839c453493f521', '2027-01-04 16:56:01.329875+00', '2027-01-04 16:56:01.358507+00');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 16:56:01.117981+00', 'admin (key 0f42b6fc)', 'destination.create', 'warehouse', '{"id": "8685831e-0f21-47d1-9fcb-ae427550304f", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 16:56:01.125055+00', 'admin (key 0f42b6fc)', 'destination.rotate-secret', 'warehouse', '{"id": "8685831e-0f21-47d1-9fcb-ae427550304f"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 16:56:01.12902+00', 'admin (key 0f42b6fc)', 'destination.create', 'ledger', '{"id": "7c5967c5-6620-47f0-bb6c-b688ae826c02", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 16:56:01.133292+00', 'admin (key 0f42b6fc)', 'destination.pause', 'ledger', '{"id": "7c5967c5-6620-47f0-bb6c-b688ae826c02"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 16:56:01.141282+00', 'admin (key 0f42b6fc)', 'destination.create', 'down', '{"id": "d07279e7-e818-4921-81bb-2af70258f9d8", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 16:56:01.144332+00', 'admin (key 0f42b6fc)', 'destination.create', 'receipts', '{"id": "72638475-b54c-48aa-be16-6b89bdd65158", "kind": "email"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 16:56:01.148648+00', 'admin (key 0f42b6fc)', 'destination.create', 'retired', '{"id": "f6b2b913-ad99-4bce-b1db-b316aa83c207", "kind": "webhook"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 16:56:01.162702+00', 'admin (key 0f42b6fc)', 'destination.delete', 'retired', '{"id": "f6b2b913-ad99-4bce-b1db-b316aa83c207", "discard": true}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 16:56:00.840079+00', 'someone (command line)', 'key.create', 'storefront', '{"id": "e4188db5-335d-473e-a340-9b9a033e6e72", "role": "storefront"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 16:56:00.88605+00', 'someone (command line)', 'key.create', 'backend', '{"id": "0ee59781-2b85-4c42-be65-46c5d80fe783", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 16:56:00.923011+00', 'someone (command line)', 'key.create', 'operator', '{"id": "fc3996d7-0a3f-44bd-8f63-42b4a689e58d", "role": "operator"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 16:56:00.96693+00', 'someone (command line)', 'key.create', 'admin', '{"id": "0f42b6fc-b7e2-4732-92d3-72864f096574", "role": "admin"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 16:56:01.329875+00', 'someone (command line)', 'key.create', 'revoked', '{"id": "30f97a58-3c14-4120-acfb-6f03d7881df7", "role": "backend"}');
INSERT INTO outbox.audit OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 16:56:01.358507+00', 'someone (command line)', 'key.revoke', 'revoked', '{"id": "30f97a58-3c14-4120-acfb-6f03d7881df7", "role": "backend"}');
INSERT INTO outbox.console_sessions VALUES ('\x1e2952b478968fb69e105423445683880726a3929232c26772e629d7ecf762cd', 'fc3996d7-0a3f-44bd-8f63-42b4a689e58d', '2027-01-05 04:56:02.497021+00');
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (1, '8685831e-0f21-47d1-9fcb-ae427550304f', '{"url": "http://127.0.0.1:44103/hook", "body": null, "kind": "webhook", "name": "warehouse", "retry": {"max_attempts": 2, "max_delay_ms": 21600000, "first_delay_ms": 1}, "method": "POST", "headers": {"Authorization": "Bearer sample"}, "ordered": true, "timeout_ms": 60000, "event_types": ["order.*", "invoice.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 2, '2027-01-04 16:56:01.117981+00', '2027-01-04 16:56:01.125055+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (2, '7c5967c5-6620-47f0-bb6c-b688ae826c02', '{"url": "http://127.0.0.1:44103/hook", "body": "{\"event\": \"{{ id }}\"}", "kind": "webhook", "name": "ledger", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "PUT", "headers": {}, "ordered": false, "timeout_ms": 15000, "event_types": ["order.fulfilled", "outboxd.*"], "max_in_flight": 64, "rate_per_second": 100.0, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 16:56:01.12902+00', '2027-01-04 16:56:01.12902+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (3, 'd07279e7-e818-4921-81bb-2af70258f9d8', '{"url": "http://127.0.0.1:44103/hook", "body": null, "kind": "webhook", "name": "down", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 3600000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["refund.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 1}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 16:56:01.141282+00', '2027-01-04 16:56:01.141282+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (4, '72638475-b54c-48aa-be16-6b89bdd65158', '{"to": "{{ data.customer.email }}", "from": "Shop <shop@example.com>", "html": "<p>Thank you.</p>", "kind": "email", "name": "receipts", "text": "Thank you.", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "ordered": true, "subject": "Order {{ data.id }}", "timeout_ms": 15000, "event_types": ["order.confirmed"], "max_in_flight": 4, "rate_per_second": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 16:56:01.144332+00', '2027-01-04 16:56:01.144332+00', NULL);
INSERT INTO outbox.destinations OVERRIDING SYSTEM VALUE VALUES (5, 'f6b2b913-ad99-4bce-b1db-b316aa83c207', '{"url": "http://127.0.0.1:44103/hook", "body": null, "kind": "webhook", "name": "retired", "retry": {"max_attempts": 25, "max_delay_ms": 21600000, "first_delay_ms": 1000}, "method": "POST", "headers": {}, "ordered": true, "timeout_ms": 15000, "event_types": ["retired.*"], "max_in_flight": 64, "rate_per_second": null, "success_statuses": null, "breaker_threshold": 20}', DEFAULT, DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, '2027-01-04 16:56:01.148648+00', '2027-01-04 16:56:01.148648+00', '2027-01-04 16:56:01.162702+00');
INSERT INTO outbox.earlier_attempts VALUES (11, 1, 1, '2027-01-04 16:56:01.26613+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (1, '01a2e1a1-1970-747d-9991-777a6988fa1b', '2027-01-04 16:56:01.136084+00', 'outboxd.destination.paused', '7c5967c5-6620-47f0-bb6c-b688ae826c02', '{}', '{"destination_id" : "7c5967c5-6620-47f0-bb6c-b688ae826c02", "destination" : "ledger", "summary" : "ledger is paused: by admin (key 0f42b6fc)", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (2, '01a2e1a1-1985-78af-afe9-40efb5f546eb', '2027-01-04 16:56:01.157698+00', 'retired.early', NULL, '{5}', '{}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (3, '01a2e1a1-19c7-7315-93bf-a6a5e6332201', '2027-01-04 16:56:01.223303+00', 'order.created', '01a2e1a1-19c5-7e71-94ed-6116759d4b5c', '{1}', '{"id":"01a2e1a1-19c5-7e71-94ed-6116759d4b5c","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.221404Z","updated_at":"2027-01-04T16:56:01.221404Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (4, '01a2e1a1-19cd-7efd-a2b3-cca2c3858f0a', '2027-01-04 16:56:01.229209+00', 'order.confirmed', '01a2e1a1-19c5-7e71-94ed-6116759d4b5c', '{1,4}', '{"id":"01a2e1a1-19c5-7e71-94ed-6116759d4b5c","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.221404Z","updated_at":"2027-01-04T16:56:01.226052Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (5, '01a2e1a1-19d0-7228-a164-24082616871b', '2027-01-04 16:56:01.232253+00', 'order.created', '01a2e1a1-19cf-79c3-92ba-33ac99598f18', '{1}', '{"id":"01a2e1a1-19cf-79c3-92ba-33ac99598f18","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.231288Z","updated_at":"2027-01-04T16:56:01.231288Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (6, '01a2e1a1-19d2-7b26-9e7c-a74303d45a37', '2027-01-04 16:56:01.234591+00', 'order.confirmed', '01a2e1a1-19cf-79c3-92ba-33ac99598f18', '{1,4}', '{"id":"01a2e1a1-19cf-79c3-92ba-33ac99598f18","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.231288Z","updated_at":"2027-01-04T16:56:01.234058Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (7, '01a2e1a1-19d5-703b-88c5-2304b3c5815c', '2027-01-04 16:56:01.237384+00', 'order.fulfilled', '01a2e1a1-19cf-79c3-92ba-33ac99598f18', '{1,2}', '{"id":"01a2e1a1-19cf-79c3-92ba-33ac99598f18","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.231288Z","updated_at":"2027-01-04T16:56:01.236241Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (8, '01a2e1a1-19d8-778d-8512-2d18f8012ab8', '2027-01-04 16:56:01.240201+00', 'order.created', '01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835', '{1}', '{"id":"01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.239070Z","updated_at":"2027-01-04T16:56:01.239070Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (9, '01a2e1a1-19da-70f1-a8ad-38ff48c7f7be', '2027-01-04 16:56:01.242946+00', 'order.cancelled', '01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835', '{1}', '{"id":"01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-04T16:56:01.239070Z","updated_at":"2027-01-04T16:56:01.242226Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (10, '01a2e1a1-19df-7726-938b-f65a5ee6a935', '2027-01-04 16:56:01.247416+00', 'order.created', '01a2e1a1-19de-7b96-9132-309996e78d07', '{1}', '{"id":"01a2e1a1-19de-7b96-9132-309996e78d07","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.246710Z","updated_at":"2027-01-04T16:56:01.246710Z"}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (11, '01a2e1a1-19f0-7ff7-bca8-1f1a69608bf8', '2027-01-04 16:56:01.264031+00', 'invoice.sent', 'invoice-42', '{1}', '{"invoice":42}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (12, '01a2e1a1-19f5-7c14-9152-f9013813bc81', '2027-01-04 16:56:01.269958+00', 'invoice.paid', 'invoice-42', '{1}', '{ "invoice" : 42.0 }');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (13, '01a2e1a1-19f7-7807-94c0-176fdfc170ce', '2027-01-04 16:56:01.271093+00', 'outboxd.delivery.failed', '8685831e-0f21-47d1-9fcb-ae427550304f', '{2}', '{"destination_id" : "8685831e-0f21-47d1-9fcb-ae427550304f", "destination" : "warehouse", "summary" : "warehouse has newly failed deliveries: 1", "count" : 1}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (14, '01a2e1a1-19fa-7912-b2d8-d9ad6e54e003', '2027-01-04 16:56:01.274401+00', 'refund.made', NULL, '{3}', '[1,2]');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (15, '01a2e1a1-19fd-748b-bc70-c10887d3d673', '2027-01-04 16:56:01.277139+00', 'unheard.of', NULL, '{}', '"by anyone"');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (16, '01a2e1a1-1a03-7fe9-b544-50b070125767', '2027-01-04 16:56:01.28316+00', 'outboxd.destination.down', 'd07279e7-e818-4921-81bb-2af70258f9d8', '{2}', '{"destination_id" : "d07279e7-e818-4921-81bb-2af70258f9d8", "destination" : "down", "summary" : "down is down: 1 first attempts failed in a row", "count" : null}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (17, '01a2e1a1-1a09-70a5-a19d-4a4da911f1d0', '2027-01-04 16:56:01.289631+00', 'invoice.sent', 'invoice-43', '{1}', '{"invoice":43}');
INSERT INTO outbox.events OVERRIDING SYSTEM VALUE VALUES (18, '01a2e1a1-1a17-7876-8253-b1810540f4c3', '2027-01-04 16:56:01.303205+00', 'order.created', '01a2e1a1-1a15-734a-9345-2a0e78de8503', '{1}', '{"id":"01a2e1a1-1a15-734a-9345-2a0e78de8503","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-04T16:56:02.301949Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.301949Z","updated_at":"2027-01-04T16:56:01.301949Z"}');
INSERT INTO outbox.gates VALUES (2, '2027-01-04 16:56:01.135632+00', 'by admin (key 0f42b6fc)', NULL, false, 0, '2027-01-04 16:56:01.12902+00', NULL, 0, '2027-01-04 16:56:01.12902+00', 0);
INSERT INTO outbox.gates VALUES (4, NULL, NULL, NULL, false, 0, '2027-01-04 16:56:01.144332+00', NULL, 0, '2027-01-04 16:56:01.144332+00', 0);
INSERT INTO outbox.gates VALUES (5, NULL, NULL, NULL, false, 0, '2027-01-04 16:56:01.148648+00', NULL, 0, '2027-01-04 16:56:01.148648+00', 0);
INSERT INTO outbox.gates VALUES (1, NULL, NULL, NULL, false, 1, '2027-01-04 16:56:01.117981+00', NULL, 0, '2027-01-04 16:57:01.270795+00', 1005);
INSERT INTO outbox.gates VALUES (3, NULL, NULL, '2027-01-04 16:56:01.283023+00', true, 1, '2027-01-04 16:56:01.141282+00', NULL, 0, '2027-01-04 16:56:01.141282+00', 1014);
INSERT INTO outbox.history VALUES (2, '2027-01-04 16:56:01.157698+00', '2027-01-04 16:56:01.166213+00', 5, 'discarded', NULL, 0, NULL, NULL, NULL, NULL);
INSERT INTO outbox.history VALUES (3, '2027-01-04 16:56:01.223303+00', '2027-01-04 16:56:01.242906+00', 1, 'delivered', '2027-01-04 16:56:01.239906+00', 1, 3, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (5, '2027-01-04 16:56:01.232253+00', '2027-01-04 16:56:01.242906+00', 1, 'delivered', '2027-01-04 16:56:01.239906+00', 1, 2, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (8, '2027-01-04 16:56:01.240201+00', '2027-01-04 16:56:01.242906+00', 1, 'delivered', '2027-01-04 16:56:01.241906+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (4, '2027-01-04 16:56:01.229209+00', '2027-01-04 16:56:01.247419+00', 1, 'delivered', '2027-01-04 16:56:01.246419+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (6, '2027-01-04 16:56:01.234591+00', '2027-01-04 16:56:01.247419+00', 1, 'delivered', '2027-01-04 16:56:01.246419+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (9, '2027-01-04 16:56:01.242946+00', '2027-01-04 16:56:01.247419+00', 1, 'delivered', '2027-01-04 16:56:01.246419+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (7, '2027-01-04 16:56:01.237384+00', '2027-01-04 16:56:01.249521+00', 1, 'delivered', '2027-01-04 16:56:01.248521+00', 1, 1, 200, NULL, NULL);
INSERT INTO outbox.history VALUES (10, '2027-01-04 16:56:01.247416+00', '2027-01-04 16:56:01.249521+00', 1, 'delivered', '2027-01-04 16:56:01.249521+00', 1, 0, 200, NULL, NULL);
INSERT INTO outbox.idempotency_keys VALUES ('bf03fe2a-1683-0e26-bea5-123f6f9bcdb7', 'a7036724-a4d0-6636-7408-1749f9e2acdd', '2027-01-04 16:56:01.154879+00', 201, '\x7b226964223a2230316132653161312d313938352d373861662d616665392d343065666235663534366562227d');
INSERT INTO outbox.idempotency_keys VALUES ('7e3bf602-32dd-63ce-0a4d-2dc89e7f11f1', '93b18188-92e5-bd2a-bd84-ff4f0a3ca89b', '2027-01-04 16:56:01.2167+00', 201, '\x7b2264656c7461223a3130302c2272657365727665645f64656c7461223a302c22726561736f6e223a2264656c6976657279222c226f726465725f6964223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3231363730305a222c226f6e5f68616e64223a3130302c227265736572766564223a302c22617661696c61626c65223a3130307d');
INSERT INTO outbox.idempotency_keys VALUES ('788e780e-73d2-d6f8-42b2-aede8f9e8a33', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 16:56:01.221404+00', 201, '\x7b226964223a2230316132653161312d313963352d376537312d393465642d363131363735396434623563222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3232313430345a222c22757064617465645f6174223a22323032372d30312d30345431363a35363a30312e3232313430345a222c22746f6b656e223a226f62785f6f726465725f30316132653161313139633537653731393465643631313637353964346235635f41414a676357494f7572645175433079757845725a4d4c465f6351326c684b73227d');
INSERT INTO outbox.idempotency_keys VALUES ('1c8af6da-ea38-b44e-3552-600833f189b3', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 16:56:01.231288+00', 201, '\x7b226964223a2230316132653161312d313963662d373963332d393262612d333361633939353938663138222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3233313238385a222c22757064617465645f6174223a22323032372d30312d30345431363a35363a30312e3233313238385a222c22746f6b656e223a226f62785f6f726465725f30316132653161313139636637396333393262613333616339393539386631385f32337137793153554e326263426d6653442d62332d5a4f516531773459674d38227d');
INSERT INTO outbox.idempotency_keys VALUES ('389e8096-a446-d1e2-c0c7-76f910410993', '7ce8ee01-1a25-7ee0-874d-ad937f81c8c3', '2027-01-04 16:56:01.23907+00', 201, '\x7b226964223a2230316132653161312d313964372d373439662d396362312d643763306563386134383335222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a322c22756e69745f7072696365223a313230302c22746f74616c223a323430307d5d2c2263686172676573223a5b7b226c6162656c223a225368697070696e67222c22616d6f756e74223a3439307d5d2c22746f74616c223a323839302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a7b2263697479223a225ac3bc72696368227d2c226d65746164617461223a7b2267696674223a747275657d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3233393037305a222c22757064617465645f6174223a22323032372d30312d30345431363a35363a30312e3233393037305a222c22746f6b656e223a226f62785f6f726465725f30316132653161313139643737343966396362316437633065633861343833355f3874594b7369376d4e594251696b71327975517070545431664f684b6747764f227d');
INSERT INTO outbox.idempotency_keys VALUES ('94e0fc7a-3c49-b8b4-f812-c094c3983208', '68023243-b959-56d7-537e-ed9bb0ec246d', '2027-01-04 16:56:01.244601+00', 409, '\x7b22636f6465223a226f75745f6f665f73746f636b222c22737461747573223a3430392c227469746c65223a224f7574206f662073746f636b222c2264657461696c223a226d75672068617320393620617661696c61626c652c20616e6420313030302077657265206f7264657265642e222c226669656c64223a226c696e65735b305d2e7175616e74697479227d');
INSERT INTO outbox.idempotency_keys VALUES ('3a295a00-aae7-4758-6547-4d1d60c36e0c', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-04 16:56:01.24671+00', 201, '\x7b226964223a2230316132653161312d313964652d376239362d393133322d333039393936653738643037222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a6e756c6c2c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3234363731305a222c22757064617465645f6174223a22323032372d30312d30345431363a35363a30312e3234363731305a222c22746f6b656e223a226f62785f6f726465725f30316132653161313139646537623936393133323330393939366537386430375f365a745a32443156656b7075662d625a713334627359425a32717950646c5f67227d');
INSERT INTO outbox.idempotency_keys VALUES ('094192a4-e452-6abf-a9b7-9015894926c1', 'b3458b0d-b999-d8f8-b02b-d5baa148e8d2', '2027-01-04 16:56:01.26348+00', 201, '\x7b226964223a2230316132653161312d313966302d376666372d626361382d316631613639363038626638227d');
INSERT INTO outbox.idempotency_keys VALUES ('e38e6011-3059-c5a3-bd50-597f1325a158', '20439923-71c7-5491-6251-876a28b6945c', '2027-01-04 16:56:01.273995+00', 201, '\x7b226964223a2230316132653161312d313966612d373931322d623264382d643961643665353465303033227d');
INSERT INTO outbox.idempotency_keys VALUES ('fed1edb2-a0dd-52ab-a964-9b37c8b17309', 'a08fcb37-b808-bb5f-2410-23edac8c909c', '2027-01-04 16:56:01.276827+00', 201, '\x7b226964223a2230316132653161312d313966642d373438622d626337302d633130383837643364363733227d');
INSERT INTO outbox.idempotency_keys VALUES ('78d480c8-b6d8-d82b-e9f7-7c4a2fcc37ca', '15f7c4e5-258f-b58d-b528-a9838d5dae4b', '2027-01-04 16:56:01.289116+00', 201, '\x7b226964223a2230316132653161312d316130392d373061352d613139642d346134646139313166316430227d');
INSERT INTO outbox.idempotency_keys VALUES ('2a82a25a-3b39-75d3-25b6-2c8c558d6a84', 'dc91efbd-5a93-ba39-1304-3727dd9baf18', '2027-01-04 16:56:01.301949+00', 201, '\x7b226964223a2230316132653161312d316131352d373334612d393334352d326130653738646538353033222c22737461747573223a227265736572766564222c2276657273696f6e223a312c22637573746f6d6572223a7b22656d61696c223a22616461406578616d706c652e636f6d222c226e616d65223a22416461227d2c226c696e6573223a5b7b22736b75223a226d7567222c226e616d65223a2250726f64756374206d7567222c227175616e74697479223a312c22756e69745f7072696365223a313230302c22746f74616c223a313230307d5d2c2263686172676573223a5b5d2c22746f74616c223a313230302c2263757272656e6379223a22555344222c227368697070696e675f61646472657373223a6e756c6c2c226d65746164617461223a7b7d2c22657870697265735f6174223a22323032372d30312d30345431363a35363a30322e3330313934395a222c2263616e63656c6c65645f6279223a6e756c6c2c2263616e63656c5f726561736f6e223a6e756c6c2c22637265617465645f6174223a22323032372d30312d30345431363a35363a30312e3330313934395a222c22757064617465645f6174223a22323032372d30312d30345431363a35363a30312e3330313934395a222c22746f6b656e223a226f62785f6f726465725f30316132653161313161313537333461393334353261306537386465383530335f4c4c72387070594f49724b545159514b616f386e56664c304e6c354f31484441227d');
INSERT INTO outbox.jobs VALUES ('cleanup', '2027-01-04 16:56:01.214538+00');
INSERT INTO outbox.migrations VALUES (1, 'outbox tables', '2027-01-04 16:56:00.775477+00', true, '\xdc8ebb5af5f417bd7ca205a76d037ed8b670d4a8a22cd71d2b0f3cc0a6ade9a047635593e3f74274fc73e8e48f1d8119', 10331800);
INSERT INTO outbox.migrations VALUES (2, 'operation tables', '2027-01-04 16:56:00.786173+00', true, '\xda7e014642815e3aa10248a8dd40a4608963f5552cd6defa0ca74c56494ad198a6b036e36a7e5472a614c1b6303a3937', 4136740);
INSERT INTO outbox.migrations VALUES (3, 'shop tables', '2027-01-04 16:56:00.790468+00', true, '\x9703cb224bcfc235daf2b26ef9a7a264e37fd8de45cac11d6e0384417b6818052f9cc67e779d97581aaa3d5a62f80b23', 2743111);
INSERT INTO outbox.migrations VALUES (4, 'publish', '2027-01-04 16:56:00.793355+00', true, '\x8f902620924c73187f9e3274f7b5cbe40d34ac61eace6a2d2cf46cd9324ea13446732665cee6ebf7c40981ada0391191', 1250405);
INSERT INTO outbox.migrations VALUES (5, 'transitions', '2027-01-04 16:56:00.794719+00', true, '\x8625f90347236ec51c37268b155ea0aeff9dedfa8ad015e60ef5fd269f4d57a8daa4dcf110420002ab67525281a4ec0a', 875676);
INSERT INTO outbox.migrations VALUES (6, 'record', '2027-01-04 16:56:00.795693+00', true, '\x583e8897784aaebedd4b14aa73167ea5d342e8205f73618d4f9a687deee0e93f5c0ece8c930c4b5dd3b7226753377c7f', 1128373);
INSERT INTO outbox.migrations VALUES (7, 'claim', '2027-01-04 16:56:00.796939+00', true, '\xe886bdd1263b45a46760144b838cd989f422071c8aa52db6b3521e8de2bafa3fcaec2298e05259d96e0478d5a15d4e91', 589459);
INSERT INTO outbox.migrations VALUES (8, 'exchange', '2027-01-04 16:56:00.797609+00', true, '\xe3f01b29b2fc6735f2434c1e27d40d0bbb1d45dfd8d18d5450f4d726f85976e40158a5887a9b0811c21156f831ddfcde', 900263);
INSERT INTO outbox.migrations VALUES (9, 'reading', '2027-01-04 16:56:00.798589+00', true, '\x1a64ef05bdbb3e99fd21d6d87fa240e7d20764aab7d82ecda70980f70dfe842bc4cc70759956615c87f5db3a52e62013', 1595860);
INSERT INTO outbox.queue VALUES (4, '2027-01-04 16:56:01.229209+00', '2027-01-04 16:56:01.229209+00', 4, 503, -4795965455975820622, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (6, '2027-01-04 16:56:01.234591+00', '2027-01-04 16:56:01.234591+00', 4, 503, -1174770354230207630, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (17, '2027-01-04 16:56:01.289631+00', '2027-01-04 16:56:01.289631+00', 1, 14, -4939493874759334222, 3177111474752451050, '2027-01-04 16:56:11.290529+00', 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (7, '2027-01-04 16:56:01.237384+00', '2027-01-04 16:56:01.237384+00', 2, 503, -5358929332624836401, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (18, '2027-01-04 16:56:01.303205+00', '2027-01-04 16:56:01.303205+00', 1, 469, 1138748163269309445, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (11, '2027-01-04 16:56:01.264031+00', '2027-01-04 16:56:01.27035+00', 1, 14, -9199076002490179814, NULL, NULL, 'failed', 2, 2, false, '2027-01-04 16:56:01.26935+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (13, '2027-01-04 16:56:01.271093+00', '2027-01-04 16:56:01.271093+00', 2, 157, 469860638318149090, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (12, '2027-01-04 16:56:01.269958+00', '2027-01-04 16:56:01.269958+00', 1, 20, -9199076002490179814, NULL, NULL, 'held', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.queue VALUES (14, '2027-01-04 16:56:01.274401+00', '2027-01-04 17:49:45.220695+00', 3, 5, NULL, NULL, NULL, 'pending', 1, 1, false, '2027-01-04 16:56:01.281695+00', 1, 500, 'status', 'out of order');
INSERT INTO outbox.queue VALUES (16, '2027-01-04 16:56:01.28316+00', '2027-01-04 16:56:01.28316+00', 2, 161, -7727861008956980250, NULL, NULL, 'pending', 0, 0, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_DzNQWj6WV8FNF7pWzIZQ3kjQdtiwx2G1161P273GVVg=', NULL);
INSERT INTO outbox.signing_secrets VALUES (1, 'whsec_jqoMeHDOE7WHsX8h9/TiIpAR2tCfaUFbKbuLRuqTo9w=', '2027-01-05 16:56:01.125055+00');
INSERT INTO outbox.signing_secrets VALUES (2, 'whsec_mPxTy0f/geyz1k3DUMxCJyIWEXtRPP3FvagetKcoWq0=', NULL);
INSERT INTO outbox.signing_secrets VALUES (3, 'whsec_n4PKTbXtnsYdyV+rDs9RnyIh3n1MIpF5kampDRM8Sa4=', NULL);
INSERT INTO outbox.subscriptions VALUES ('invoice', 1, '{invoice.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 1, '{order.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 2, '{order.fulfilled}');
INSERT INTO outbox.subscriptions VALUES ('outboxd', 2, '{outboxd.%}');
INSERT INTO outbox.subscriptions VALUES ('refund', 3, '{refund.%}');
INSERT INTO outbox.subscriptions VALUES ('order', 4, '{order.confirmed}');
INSERT INTO outbox.workers VALUES ('09677428-7be3-4727-b75b-bc442b03d7cb', 'host:1', '0.1.0', '{webhook}', '2027-01-04 16:56:01.212272+00', '2027-01-04 16:56:01.212272+00');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 16:56:01.2167+00', 100, 0, 1, NULL, 'delivery');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 16:56:01.221404+00', 0, 2, 1, '01a2e1a1-19c5-7e71-94ed-6116759d4b5c', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 16:56:01.231288+00', 0, 2, 1, '01a2e1a1-19cf-79c3-92ba-33ac99598f18', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 16:56:01.236116+00', -2, -2, 1, '01a2e1a1-19cf-79c3-92ba-33ac99598f18', 'fulfilled');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 16:56:01.23907+00', 0, 2, 1, '01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 16:56:01.242085+00', 0, -2, 1, '01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835', 'released');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 16:56:01.24671+00', 0, 1, 1, '01a2e1a1-19de-7b96-9132-309996e78d07', 'reserved');
INSERT INTO outbox_shop.ledger OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 16:56:01.301949+00', 0, 1, 1, '01a2e1a1-1a15-734a-9345-2a0e78de8503', 'reserved');
INSERT INTO outbox_shop.orders VALUES ('01a2e1a1-19c5-7e71-94ed-6116759d4b5c', '2027-01-04 16:56:01.221404+00', NULL, 'confirmed', 'ada@example.com', '\x31b0f2b5e1ba71b96cf35cffb13678fc1bc06e30492a71375fd7c9c33fbefc24', '{"id":"01a2e1a1-19c5-7e71-94ed-6116759d4b5c","status":"confirmed","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.221404Z","updated_at":"2027-01-04T16:56:01.226052Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1a1-19cf-79c3-92ba-33ac99598f18', '2027-01-04 16:56:01.231288+00', NULL, 'fulfilled', 'ada@example.com', '\xcd093ce4b0c4a235e70f2e1bb66344f588b7ef4685b20400bfd1905092d842b2', '{"id":"01a2e1a1-19cf-79c3-92ba-33ac99598f18","status":"fulfilled","version":3,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.231288Z","updated_at":"2027-01-04T16:56:01.236241Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835', '2027-01-04 16:56:01.23907+00', NULL, 'cancelled', 'ada@example.com', '\xea499724d6608a9088aed6c205ecb40e95ace81e93c99977c9a3ba4c0a995386', '{"id":"01a2e1a1-19d7-749f-9cb1-d7c0ec8a4835","status":"cancelled","version":2,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":2,"unit_price":1200,"total":2400}],"charges":[{"label":"Shipping","amount":490}],"total":2890,"currency":"USD","shipping_address":{"city":"Zürich"},"metadata":{"gift":true},"expires_at":null,"cancelled_by":"shop","cancel_reason":null,"created_at":"2027-01-04T16:56:01.239070Z","updated_at":"2027-01-04T16:56:01.242226Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1a1-19de-7b96-9132-309996e78d07', '2027-01-04 16:56:01.24671+00', NULL, 'reserved', 'ada@example.com', '\xa57bc868f91464f8c43d603fa2fa4a28bd3cd437df9a8c5d3c907a1c98caef81', '{"id":"01a2e1a1-19de-7b96-9132-309996e78d07","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":null,"cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.246710Z","updated_at":"2027-01-04T16:56:01.246710Z"}');
INSERT INTO outbox_shop.orders VALUES ('01a2e1a1-1a15-734a-9345-2a0e78de8503', '2027-01-04 16:56:01.301949+00', '2027-01-04 16:56:02.301949+00', 'reserved', 'ada@example.com', '\x462dbb40268fada460a0502dd1fdde6fc3e3bbfecd591284467c655d56f33851', '{"id":"01a2e1a1-1a15-734a-9345-2a0e78de8503","status":"reserved","version":1,"customer":{"email":"ada@example.com","name":"Ada"},"lines":[{"sku":"mug","name":"Product mug","quantity":1,"unit_price":1200,"total":1200}],"charges":[],"total":1200,"currency":"USD","shipping_address":null,"metadata":{},"expires_at":"2027-01-04T16:56:02.301949Z","cancelled_by":null,"cancel_reason":null,"created_at":"2027-01-04T16:56:01.301949Z","updated_at":"2027-01-04T16:56:01.301949Z"}');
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
REVOKE ALL ON FUNCTION outbox.ring(destinations integer[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.settle(gate outbox.gates, outcomes outbox.outcome[], ordered boolean, threshold integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION outbox.wake_next(key_hashes bigint[]) FROM PUBLIC;
