-- Writes attempts, given in the order in which they ended, where their lease token still matches. Returns
-- what they say of the destination. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.record(
    target int, attempts outbox.attempt[], ordered boolean,
    OUT succeeded int,
    -- The attempts after the last success that count toward the breaker, and whether all of them were refusals.
    OUT failed_since int, OUT only_refused boolean,
    -- The events that were throttled, and how long ago the latest of those attempts began.
    OUT throttled bigint[], OUT throttled_age_ms int,
    -- How many deliveries are now `failed`, and whether the receiver asked for nothing more.
    OUT given_up int, OUT gone boolean
) LANGUAGE plpgsql AS $$
DECLARE
    moment     timestamptz := clock_timestamp();
    freed      bigint[];
    last_good  bigint;
    busy_ms    bigint;
    failed     int := 0;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT q.event_seq, q.destination, q.attempt_count,
           q.last_attempt_at, q.last_duration_ms, q.last_status, q.last_error, q.last_response
    FROM unnest(attempts) a, outbox.queue q
    WHERE a.number > 1 AND outbox.is_leased(q, a.destination, a.event_seq, a.token);

    WITH done AS (
        DELETE FROM outbox.queue q USING unnest(attempts) WITH ORDINALITY a
        WHERE a.state = 'delivered' AND NOT q.resend AND outbox.is_leased(q, a.destination, a.event_seq, a.token)
        RETURNING q.event_seq, q.published_at, q.key_hash, a.number, a.age_ms, a.duration_ms, a.status, a.response, a.ordinality
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_response)
        SELECT target, event_seq, published_at, moment, 'delivered', number,
               moment - age_ms * interval '1 ms', duration_ms, status, response
        FROM done
    )
    SELECT count(*), array_agg(key_hash), coalesce(max(ordinality), 0), coalesce(sum(duration_ms), 0)
    INTO succeeded, freed, last_good, busy_ms FROM done;

    IF ordered AND EXISTS (SELECT FROM outbox.queue WHERE destination = target AND state = 'held') THEN
        PERFORM outbox.wake_next(freed);
    END IF;

    failed_since := 0; given_up := 0;
    IF succeeded < cardinality(attempts) THEN
        WITH staying AS (
            UPDATE outbox.queue q
            SET state = CASE a.state WHEN 'failed' THEN a.state ELSE q.state END,
                -- If the settings have changed since the attempt began, there is no backoff.
                due_at = moment + interval '1 ms' * greatest(0, a.asked_ms, (
                    SELECT a.backoff_ms FROM outbox.destinations d WHERE d.number = target AND d.version <= a.version)),
                not_before = moment + a.asked_ms * interval '1 ms',
                tries = a.tries, throttles = a.throttles, losses = 0,
                lease_token = NULL, lease_until = NULL, resend = false, attempt_count = a.number,
                last_attempt_at = moment - a.age_ms * interval '1 ms', last_duration_ms = a.duration_ms,
                last_status = a.status, last_error = a.error, last_response = a.response
            FROM unnest(attempts) WITH ORDINALITY a
            WHERE outbox.is_leased(q, a.destination, a.event_seq, a.token)
            RETURNING a.state, a.signal, a.ordinality, a.age_ms, a.duration_ms, a.event_seq
        )
        SELECT succeeded + count(*) FILTER (WHERE state = 'delivered'),
               count(*) FILTER (WHERE state <> 'delivered'),
               busy_ms + coalesce(sum(duration_ms), 0),
               count(*) FILTER (WHERE signal IN ('down', 'refusing') AND ordinality > last_good),
               bool_and(signal = 'refusing') FILTER (WHERE signal IN ('down', 'refusing')),
               array_agg(event_seq) FILTER (WHERE signal = 'slow_down'),
               min(age_ms) FILTER (WHERE signal = 'slow_down'),
               count(*) FILTER (WHERE state = 'failed' AND NOT outbox.is_notice(event_seq)),
               bool_or(signal = 'gone')
        INTO succeeded, failed, busy_ms, failed_since, only_refused, throttled, throttled_age_ms, given_up, gone
        FROM staying;
    END IF;

    INSERT INTO outbox.activity AS a VALUES (date_trunc('minute', moment), target, moment, succeeded, failed, busy_ms)
    ON CONFLICT (minute, destination) DO UPDATE
    SET succeeded = a.succeeded + excluded.succeeded, failed = a.failed + excluded.failed,
        duration_ms = a.duration_ms + excluded.duration_ms;
END $$;
