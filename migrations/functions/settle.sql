-- Draws the consequences of recorded attempts for their destination: its breaker, its pace, a pause and notices.
-- The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.settle(gate outbox.gates, seen outbox.recorded, threshold int, rate_limit float8)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    probe_gap  CONSTANT interval := '3 s';
    -- A receiver that refuses messages is up, and may take others. So the search for one goes on at this pace.
    search_gap CONSTANT interval := '100 ms';
    target int := gate.destination;
    moment timestamptz := clock_timestamp();
    streak int := CASE WHEN seen.succeeded > 0 THEN 0 ELSE gate.failure_streak END + seen.failed_since;
BEGIN
    IF streak <> gate.failure_streak OR seen.given_up > 0 THEN
        UPDATE outbox.gates SET failure_streak = streak, unreported_failures = unreported_failures + seen.given_up
        WHERE destination = target;
    END IF;

    -- If a run of bad messages tripped the breaker, the rest of them come first after the recovery. They must
    -- get out of the way without tripping it again.
    IF gate.recovered_at BETWEEN moment - interval '10 s' AND moment THEN
        threshold := threshold * 50;
    END IF;

    IF gate.down_since IS NULL AND streak >= threshold THEN
        UPDATE outbox.gates SET down_since = moment, awaiting_recovery = true, probes = 0 WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.down', format('is down: %s attempts failed in a row', streak));
    ELSIF gate.awaiting_recovery AND seen.succeeded > 0 THEN
        PERFORM outbox.reset_breaker(target);
        UPDATE outbox.gates SET awaiting_recovery = false, recovered_at = moment, backoff_cleared_at = moment
        WHERE destination = target;
        PERFORM outbox.announce(target, 'outboxd.destination.recovered', 'is up again');
    ELSIF gate.down_since IS NOT NULL THEN
        UPDATE outbox.gates
        SET next_send_at = moment + greatest(CASE WHEN seen.only_refused THEN search_gap ELSE probe_gap END, interval '1 s' / rate_limit)
        WHERE destination = target;
    END IF;

    IF seen.throttled IS NOT NULL THEN
        PERFORM outbox.slow_down(gate, seen.throttled, moment - seen.throttled_age_ms * interval '1 ms', rate_limit);
    ELSIF gate.throttled_seq IS NOT NULL AND seen.succeeded > 0 THEN
        UPDATE outbox.gates
        SET delivered_since = delivered_since + seen.succeeded,
            throttled_seq = CASE WHEN delivered_since + seen.succeeded < 10 THEN throttled_seq END
        WHERE destination = target;
    END IF;

    IF seen.gone THEN
        PERFORM outbox.pause(target, 'the receiver answered 410 Gone');
    END IF;
END $$;
