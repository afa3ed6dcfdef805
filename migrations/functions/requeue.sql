-- Moves those of these deliveries that are delivered from the history back to the queue. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.requeue(target int, seqs bigint[], ordered boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    keys   bigint[];
    firsts bigint[];
BEGIN
    -- The lock keeps the clean-up from removing an event whose delivery is coming back.
    WITH kept AS MATERIALIZED (
        SELECT seq, hashtextextended(key, target) AS key_hash, octet_length(data::text) AS bytes, target AS destination
        FROM outbox.events WHERE seq = ANY (seqs) FOR KEY SHARE
    ), back AS (
        DELETE FROM outbox.history h USING kept
        WHERE h.destination = ANY (ARRAY[kept.destination]) AND h.event_seq = kept.seq AND h.state = 'delivered'
        RETURNING h.*, kept.key_hash, kept.bytes
    ), queued AS (
        INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, key_hash, line, state, attempt_count,
                                  last_attempt_at, last_duration_ms, last_status, last_error, last_response)
        SELECT destination, event_seq, published_at, clock_timestamp(), bytes, key_hash, 'replay',
               -- All but a key's first are held from the start, or claims for other keys would have to pass over them.
               CASE WHEN ordered AND key_hash IS NOT NULL AND event_seq > min(event_seq) OVER (PARTITION BY key_hash)
                    THEN 'held' ELSE 'pending' END::outbox.delivery_state,
               attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
        FROM back ORDER BY event_seq
        RETURNING event_seq, key_hash, state
    )
    SELECT array_agg(key_hash), array_agg(event_seq) INTO keys, firsts
    FROM queued WHERE ordered AND key_hash IS NOT NULL AND state = 'pending';

    -- A later event that is leased right now must go once more, after those that have come back.
    UPDATE outbox.queue SET resend = true
    WHERE ctid = ANY (outbox.rows_of(target, ARRAY(
        SELECT seq FROM (SELECT unnest(event_seqs), unnest(l.key_hashes) FROM outbox.leases l WHERE destination = target) leased(seq, key)
        WHERE CASE WHEN key IN (SELECT unnest(keys)) THEN seq > firsts[array_position(keys, key)] END)));
END $$;
