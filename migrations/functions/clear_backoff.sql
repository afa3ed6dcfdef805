-- Makes due the retries that were scheduled before `backoff_cleared_at`. It takes one batch, so that the
-- gate is never held for long; each exchange calls it again until none are left.
CREATE OR REPLACE FUNCTION outbox.clear_backoff(target int) RETURNS void LANGUAGE plpgsql AS $$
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
