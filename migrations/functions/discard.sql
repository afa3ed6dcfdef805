-- Moves these deliveries of a destination to the history as discarded, and frees their keys. The caller holds
-- the gate.
CREATE OR REPLACE FUNCTION outbox.discard(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    freed     bigint[];
    keys      bigint[];
BEGIN
    WITH gone AS (
        DELETE FROM outbox.queue WHERE ctid = ANY (outbox.rows_of(target, seqs))
        RETURNING *
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_error, last_response)
        SELECT destination, event_seq, published_at, clock_timestamp(), 'discarded', attempt_count,
               last_attempt_at, last_duration_ms, last_status, last_error, last_response
        FROM gone
    )
    -- A held row frees nothing, since whatever held it holds the later ones too, unless it was next in a run.
    SELECT array_agg(event_seq), array_agg(CASE WHEN state <> 'held' OR event_seq IN (
               SELECT unnest(event_seqs) FROM outbox.leases WHERE destination = target) THEN key_hash END)
    INTO freed, keys FROM gone;
    PERFORM outbox.wake_next(freed, keys);
    RETURN coalesce(cardinality(freed), 0);
END $$;
