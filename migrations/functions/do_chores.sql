-- The work on a destination that is done a batch at a time, or once a minute. Returns when there will be more.
-- The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.do_chores(gate outbox.gates) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    report_gap CONSTANT interval := '1 min';
    moment timestamptz := clock_timestamp();
    again  timestamptz;
BEGIN
    IF gate.unreported_failures > 0 AND gate.next_report_at BETWEEN moment AND moment + report_gap THEN
        again := gate.next_report_at;
    ELSIF gate.unreported_failures > 0 THEN
        PERFORM outbox.announce(gate.destination, 'outboxd.delivery.failed',
                                format('has newly failed deliveries: %s', gate.unreported_failures), gate.unreported_failures);
        UPDATE outbox.gates SET unreported_failures = 0, next_report_at = moment + report_gap WHERE destination = gate.destination;
    END IF;
    IF gate.backoff_cleared_at IS NOT NULL THEN
        PERFORM outbox.clear_backoff(gate.destination);
        again := moment;
    END IF;
    RETURN again;
END $$;
