-- Queues delivered events again. On an ordered destination the later delivered events of their keys
-- follow them, so that the receiver ends on the newest. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.replay_delivered(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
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

    -- A later event that is being sent right now must go once more, after those that have come back.
    UPDATE outbox.queue SET resend = true
    WHERE ctid = ANY (ARRAY(
        SELECT sending.ctid FROM unnest(keys, firsts) k(key, first),
        LATERAL (SELECT q.ctid FROM outbox.queue q
                 WHERE q.key_hash = hashtextextended(k.key COLLATE "C", target) AND q.state <> 'held'
                   AND q.event_seq > k.first AND q.lease_token IS NOT NULL OFFSET 0) sending));
    RETURN replayed;
END $$;
