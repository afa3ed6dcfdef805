-- Pauses a destination and announces that, unless it is paused already. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.pause(target int, reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.gates SET paused_at = clock_timestamp(), pause_reason = reason
    WHERE destination = target AND paused_at IS NULL;
    IF FOUND THEN
        PERFORM outbox.announce(target, 'outboxd.destination.paused', 'is paused: ' || reason);
    END IF;
END $$;
