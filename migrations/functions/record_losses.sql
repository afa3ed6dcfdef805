-- These deliveries' lease has run out with no outcome: their worker died, or lost the database. Each gets a lost
-- attempt. One of them may be what killed the worker, and the others were only claimed with it. So after three
-- losses in a row a row is a suspect, of which a worker sends one at a time, and after five it has failed.
-- The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.record_losses(target int, seqs bigint[], ran_out_at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lost     tid[] := outbox.rows_of(target, seqs);
    moment   timestamptz := clock_timestamp();
    given_up int;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT event_seq, destination, attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
    FROM outbox.queue WHERE ctid = ANY (lost) AND attempt_count > 0;

    WITH recorded AS (
        UPDATE outbox.queue
        SET losses = losses + 1, state = CASE WHEN losses + 1 >= 5 THEN 'failed' ELSE 'pending' END::outbox.delivery_state,
            line = CASE WHEN losses + 1 >= 3 THEN 'suspect' ELSE 'due' END::outbox.line,
            -- A suspect waits a moment, so as not to start together with a newer row that kills the worker.
            due_at = CASE WHEN losses + 1 >= 3 THEN moment + interval '1 s' ELSE moment END,
            resend = false, attempt_count = attempt_count + 1,
            last_attempt_at = least(ran_out_at, moment) - interval '10 s', last_duration_ms = 0, last_status = NULL, last_error = 'lost',
            last_response = 'the worker stopped or lost the database before it recorded an outcome; this may have been sent or not'
        WHERE ctid = ANY (lost)
        RETURNING state, event_seq
    )
    SELECT count(*) INTO given_up FROM recorded WHERE state = 'failed' AND NOT outbox.is_notice(event_seq);
    UPDATE outbox.gates SET unreported_failures = unreported_failures + given_up WHERE destination = target AND given_up > 0;
END $$;
