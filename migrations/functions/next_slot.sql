-- When a destination may next be sent to. No rate and no probe puts that further ahead than one gap and four
-- seconds, so a later time was written before the clock stepped back.
CREATE OR REPLACE FUNCTION outbox.next_slot(gate outbox.gates, rate_limit float8, moment timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN gate.next_send_at > moment + interval '1 s' * (4 + coalesce(1 / rate_limit, 0))
                THEN moment ELSE gate.next_send_at END
$$;
