-- Whether a row has used none of its attempts, and has not been tried since its destination went down.
CREATE OR REPLACE FUNCTION outbox.is_untried(q outbox.queue, gate outbox.gates) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT q.tries = 0 AND coalesce(q.last_attempt_at < gate.down_since, true)
$$;
