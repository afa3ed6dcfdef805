-- Ends the backoff of the retries that were scheduled before `backoff_cleared_at`. A wait that the receiver
-- asked for stays, unless an operator has overruled it since. This takes one batch, so that the gate is never
-- held for long; each exchange calls it again until none are left.
CREATE OR REPLACE FUNCTION outbox.clear_backoff(target int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT int := 2000;
    moment timestamptz := clock_timestamp();
    gate   outbox.gates := (SELECT g FROM outbox.gates g WHERE destination = target);
    moved  int;
BEGIN
    UPDATE outbox.queue
    SET due_at = CASE WHEN last_attempt_at <= gate.overruled_at THEN moment ELSE greatest(moment, not_before) END
    WHERE ctid = ANY (ARRAY(
        SELECT q.ctid FROM outbox.queue q
        WHERE q.destination = target AND q.line IN ('due', 'replay', 'suspect') AND q.line <> 'new' AND q.state = 'pending' AND q.due_at > moment
          AND coalesce(q.last_attempt_at, q.due_at) <= gate.backoff_cleared_at
          AND (q.not_before IS NULL OR q.not_before < q.due_at OR q.last_attempt_at <= gate.overruled_at)
        ORDER BY q.line, q.due_at LIMIT batch));
    GET DIAGNOSTICS moved = ROW_COUNT;
    IF moved < batch THEN
        UPDATE outbox.gates SET backoff_cleared_at = NULL WHERE destination = target;
    END IF;
END $$;
