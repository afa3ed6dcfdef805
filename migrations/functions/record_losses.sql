-- These rows' leases have run out with no outcome: their worker died, or lost the database. Each gets a lost
-- attempt. One of them may be what killed the worker, and the others were only claimed with it. So after three
-- losses in a row a row is a suspect, of which a worker sends one at a time, and after five it has failed.
-- The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.record_losses(target int, lost tid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    given_up int;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT event_seq, destination, attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
    FROM outbox.queue WHERE ctid = ANY (lost) AND attempt_count > 0;

    WITH recorded AS (
        UPDATE outbox.queue
        SET losses = losses + 1, state = CASE WHEN losses + 1 >= 5 THEN 'failed' ELSE state END,
            -- A suspect waits a moment, so as not to start together with a newer row that kills the worker.
            due_at = CASE WHEN outbox.is_suspect(losses + 1) THEN clock_timestamp() + interval '1 s' ELSE due_at END,
            lease_token = NULL, lease_until = NULL, resend = false, attempt_count = attempt_count + 1,
            last_attempt_at = lease_until - interval '10 s', last_duration_ms = 0, last_status = NULL, last_error = 'lost',
            last_response = 'the worker stopped or lost the database before it recorded an outcome; this may have been sent or not'
        WHERE ctid = ANY (lost)
        RETURNING state, event_seq
    )
    SELECT count(*) INTO given_up FROM recorded WHERE state = 'failed' AND NOT outbox.is_notice(event_seq);
    UPDATE outbox.gates SET unreported_failures = unreported_failures + given_up WHERE destination = target AND given_up > 0;
END $$;
