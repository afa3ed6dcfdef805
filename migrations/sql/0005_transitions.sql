-- Changes to deliveries and gates, other than claiming and recording. The caller holds the gate.

-- A held row always has an earlier row of its key that is not held. So when rows leave the queue, the
-- first held row of each of their keys is woken. If it is still blocked, the next claim parks it again.
CREATE FUNCTION outbox.wake_next(key_hashes bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.queue SET state = 'pending'
    WHERE ctid = ANY (ARRAY(
        SELECT (SELECT q.ctid FROM outbox.queue q
                WHERE q.key_hash = freed AND q.state = 'held' ORDER BY q.event_seq LIMIT 1)
        FROM unnest(key_hashes) freed));
END $$;

CREATE FUNCTION outbox.discard(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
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

-- One batch of a deleted destination's queue. Rows that are being sent get their outcome first.
CREATE FUNCTION outbox.discard_newest(target int) RETURNS int LANGUAGE sql AS $$
    SELECT outbox.discard(target, ARRAY(
        SELECT event_seq FROM outbox.queue WHERE destination = target AND (lease_until IS NULL OR lease_until <= now())
        ORDER BY event_seq DESC LIMIT 2000))
$$;

CREATE FUNCTION outbox.replay_failed(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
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

-- Queues delivered events again. On an ordered destination the later delivered events of their keys
-- follow them, so that the receiver ends on the newest.
CREATE FUNCTION outbox.replay_delivered(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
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

-- Makes due the retries that were scheduled before `backoff_cleared_at`. It takes one batch, so that the
-- gate is never held for long; each exchange calls it again until none are left.
CREATE FUNCTION outbox.clear_backoff(target int) RETURNS void LANGUAGE plpgsql AS $$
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

CREATE FUNCTION outbox.reset_breaker(target int) RETURNS void LANGUAGE sql AS $$
    UPDATE outbox.gates
    SET down_since = NULL, failure_streak = 0,
        next_send_at = CASE WHEN down_since IS NULL THEN next_send_at ELSE clock_timestamp() END
    WHERE destination = target
$$;

CREATE FUNCTION outbox.pause(target int, reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.gates SET paused_at = clock_timestamp(), pause_reason = reason
    WHERE destination = target AND paused_at IS NULL;
    IF FOUND THEN
        PERFORM outbox.announce(target, 'outboxd.destination.paused', 'is paused: ' || reason);
    END IF;
END $$;
