-- Records outcomes and draws the consequences for the destination: breaker, pause and notices. The caller holds
-- the gate.
CREATE OR REPLACE FUNCTION outbox.settle(gate outbox.gates, outcomes outbox.outcome[], ordered boolean, threshold int)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target int := gate.destination;
    seen   record := outbox.record(target, outcomes, ordered);
    streak int;
BEGIN
    streak := CASE WHEN seen.succeeded > 0 THEN 0 ELSE gate.failure_streak END + seen.first_tries_failed_since;
    IF streak <> gate.failure_streak OR seen.given_up > 0 THEN
        UPDATE outbox.gates SET failure_streak = streak, unreported_failures = unreported_failures + seen.given_up
        WHERE destination = target;
    END IF;

    IF gate.down_since IS NULL AND streak >= threshold THEN
        UPDATE outbox.gates SET down_since = clock_timestamp(), awaiting_recovery = true WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.down', format('is down: %s first attempts failed in a row', streak));
    ELSIF gate.awaiting_recovery AND seen.succeeded > 0 THEN
        PERFORM outbox.reset_breaker(target);
        UPDATE outbox.gates SET awaiting_recovery = false, backoff_cleared_at = clock_timestamp() WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.recovered', 'is up again');
    END IF;

    IF seen.gone THEN
        PERFORM outbox.pause(target, 'the receiver answered 410 Gone');
    END IF;
END $$;
