-- Whether a pending row is not due only because the clock has stepped back: it has no backoff to wait for, or
-- its last attempt seems to lie in the future.
CREATE OR REPLACE FUNCTION outbox.is_misdated(q outbox.queue, moment timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT q.due_at > moment + interval '5 s' AND q.not_before IS NULL
       AND (q.tries + q.throttles = 0 OR q.last_attempt_at > moment + interval '5 s')
$$;
