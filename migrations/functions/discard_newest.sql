-- Discards one batch of a deleted destination's queue, from the newest on, so that no held row is woken only
-- to be discarded. Rows that are being sent are left until they have an outcome. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.discard_newest(target int) RETURNS int LANGUAGE sql AS $$
    SELECT outbox.discard(target, ARRAY(
        SELECT event_seq FROM outbox.queue WHERE destination = target AND (lease_until IS NULL OR lease_until <= now())
        ORDER BY event_seq DESC LIMIT 2000))
$$;
