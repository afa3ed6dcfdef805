-- Forgets a destination's failures in a row and, if it was down, lets it send at once. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.reset_breaker(target int) RETURNS void LANGUAGE sql AS $$
    UPDATE outbox.gates
    SET down_since = NULL, failure_streak = 0,
        next_send_at = CASE WHEN down_since IS NULL THEN next_send_at ELSE clock_timestamp() END
    WHERE destination = target
$$;
