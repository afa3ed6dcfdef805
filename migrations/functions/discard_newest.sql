-- Discards one batch of a deleted destination's queue, from the newest on, so that no held row is woken only
-- to be discarded. Leased rows are left until they have an outcome. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.discard_newest(target int, leased bigint[]) RETURNS int LANGUAGE sql AS $$
    SELECT outbox.discard(target, ARRAY(
        SELECT event_seq FROM outbox.queue WHERE destination = target AND event_seq NOT IN (SELECT unnest(leased))
        ORDER BY event_seq DESC LIMIT 2000))
$$;
