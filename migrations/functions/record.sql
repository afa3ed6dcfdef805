-- Writes attempts, given in the order in which they ended. One counts only if its delivery is `leased` to the
-- worker, and has had no other attempt since. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.record(target int, attempts outbox.attempt[], leased bigint[], OUT seen outbox.recorded)
LANGUAGE plpgsql AS $$
DECLARE
    moment    timestamptz := clock_timestamp();
    last_good bigint;
    busy_ms   bigint;
    failed    int := 0;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT q.event_seq, q.destination, q.attempt_count,
           q.last_attempt_at, q.last_duration_ms, q.last_status, q.last_error, q.last_response
    FROM unnest(attempts) a, outbox.queue q
    WHERE a.number > 1 AND outbox.is_next_attempt(q, a.destination, a.event_seq, a.number) AND (a.event_seq IN (SELECT unnest(leased))) IS TRUE;

    WITH done AS (
        DELETE FROM outbox.queue q USING unnest(attempts) WITH ORDINALITY a
        WHERE a.state = 'delivered' AND NOT q.resend
          AND outbox.is_next_attempt(q, a.destination, a.event_seq, a.number) AND (a.event_seq IN (SELECT unnest(leased))) IS TRUE
        RETURNING q.event_seq, q.published_at, q.key_hash, a.number, a.age_ms, a.duration_ms, a.status, a.response, a.ordinality
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_response)
        SELECT target, event_seq, published_at, moment, 'delivered', number,
               moment - age_ms * interval '1 ms', duration_ms, status, response
        FROM done
    )
    SELECT count(*), array_agg(event_seq), array_agg(key_hash), min(event_seq), coalesce(max(ordinality), 0), coalesce(sum(duration_ms), 0)
    INTO seen.succeeded, seen.finished, seen.finished_keys, seen.oldest_finished, last_good, busy_ms FROM done;

    seen.failed_since := 0; seen.given_up := 0;
    IF seen.succeeded < cardinality(attempts) THEN
        WITH staying AS (
            UPDATE outbox.queue q
            SET state = CASE a.state WHEN 'failed' THEN a.state ELSE 'pending' END, line = 'due',
                -- If the settings have changed since the attempt began, there is no backoff.
                due_at = moment + interval '1 ms' * greatest(0, a.asked_ms, (
                    SELECT a.backoff_ms FROM outbox.destinations d WHERE d.number = target AND d.version <= a.version)),
                not_before = moment + a.asked_ms * interval '1 ms',
                tries = a.tries, throttles = a.throttles, losses = 0,
                resend = false, attempt_count = a.number,
                last_attempt_at = moment - a.age_ms * interval '1 ms', last_duration_ms = a.duration_ms,
                last_status = a.status, last_error = a.error, last_response = a.response
            FROM unnest(attempts) WITH ORDINALITY a
            WHERE outbox.is_next_attempt(q, a.destination, a.event_seq, a.number) AND (a.event_seq IN (SELECT unnest(leased))) IS TRUE
            RETURNING a.state, a.signal, a.ordinality, a.age_ms, a.duration_ms, a.event_seq
        )
        SELECT array_agg(event_seq), seen.succeeded + count(*) FILTER (WHERE state = 'delivered'),
               count(*) FILTER (WHERE state <> 'delivered'),
               busy_ms + coalesce(sum(duration_ms), 0),
               count(*) FILTER (WHERE signal IN ('down', 'refusing') AND ordinality > last_good),
               bool_and(signal = 'refusing') FILTER (WHERE signal IN ('down', 'refusing')),
               array_agg(event_seq) FILTER (WHERE signal = 'slow_down'),
               min(age_ms) FILTER (WHERE signal = 'slow_down'),
               count(*) FILTER (WHERE state = 'failed' AND NOT outbox.is_notice(event_seq)),
               bool_or(signal = 'gone')
        INTO seen.staying, seen.succeeded, failed, busy_ms, seen.failed_since, seen.only_refused, seen.throttled,
             seen.throttled_age_ms, seen.given_up, seen.gone
        FROM staying;
    END IF;

    INSERT INTO outbox.activity AS a VALUES (date_trunc('minute', moment), target, moment, seen.succeeded, failed, busy_ms)
    ON CONFLICT (minute, destination) DO UPDATE
    SET succeeded = a.succeeded + excluded.succeeded, failed = a.failed + excluded.failed,
        duration_ms = a.duration_ms + excluded.duration_ms;
END $$;
