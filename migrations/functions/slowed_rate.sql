-- The attempts a second that a slowed destination may have, or NULL if it is not slowed. The rate stays near
-- what it was slowed to for a few seconds, has tripled after 10, and after 22 is no limit any more.
CREATE OR REPLACE FUNCTION outbox.slowed_rate(gate outbox.gates, moment timestamptz) RETURNS float8 LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN gate.slowed_at BETWEEN moment - interval '22 s' AND moment
                THEN gate.slowed_to * exp((date_part('epoch', moment - gate.slowed_at) / 10) ^ 3) END
$$;
