-- Moves these deliveries of a destination to the history as discarded, and frees their keys. The caller holds
-- the gate.
CREATE OR REPLACE FUNCTION outbox.discard(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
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
