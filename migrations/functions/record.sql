-- Writes outcomes, given in the order in which they happened, where their lease token still matches.
-- Returns what the breaker and the notices need: how many succeeded, how many first attempts failed after the
-- last success, how many deliveries are now `failed`, and whether any verdict was `gone`. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.record(
    target int, outcomes outbox.outcome[], ordered boolean,
    OUT succeeded int, OUT first_tries_failed_since int, OUT given_up int, OUT gone boolean
) LANGUAGE plpgsql AS $$
DECLARE
    moment     timestamptz := clock_timestamp();
    freed      bigint[];
    last_good  bigint;
    busy_ms    bigint;
    kept       record;
    failed     int := 0;
BEGIN
    INSERT INTO outbox.earlier_attempts
    SELECT q.event_seq, q.destination, q.attempt_count,
           q.last_attempt_at, q.last_duration_ms, q.last_status, q.last_error, q.last_response
    FROM unnest(outcomes) o, outbox.queue q
    WHERE o.attempt > 1 AND outbox.is_leased(q, o.destination, o.event_seq, o.token);

    WITH done AS (
        DELETE FROM outbox.queue q USING unnest(outcomes) WITH ORDINALITY o
        WHERE o.verdict = 'delivered' AND NOT q.resend AND outbox.is_leased(q, o.destination, o.event_seq, o.token)
        RETURNING q.event_seq, q.published_at, q.key_hash, o.attempt, o.age_ms, o.duration_ms, o.status, o.response, o.ordinality
    ), archived AS (
        INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                    last_attempt_at, last_duration_ms, last_status, last_response)
        SELECT target, event_seq, published_at, moment, 'delivered', attempt,
               moment - age_ms * interval '1 ms', duration_ms, status, response
        FROM done
    )
    SELECT count(*), array_agg(key_hash), coalesce(max(ordinality), 0), coalesce(sum(duration_ms), 0)
    INTO succeeded, freed, last_good, busy_ms FROM done;

    IF ordered AND EXISTS (SELECT FROM outbox.queue WHERE destination = target AND state = 'held') THEN
        PERFORM outbox.wake_next(freed);
    END IF;

    first_tries_failed_since := 0; given_up := 0; gone := false;
    IF succeeded < cardinality(outcomes) THEN
        WITH staying AS (
            UPDATE outbox.queue q
            SET state = CASE WHEN o.verdict IN ('exhausted', 'rejected') THEN 'failed' ELSE q.state END,
                -- If the settings have changed since the attempt began, the retry is due at once.
                due_at = CASE WHEN o.version < (SELECT d.version FROM outbox.destinations d WHERE d.number = target)
                              THEN moment ELSE moment + o.retry_in_ms * interval '1 ms' END,
                tries = CASE o.verdict WHEN 'delivered' THEN 0 WHEN 'gone' THEN q.tries ELSE q.tries + 1 END,
                lease_token = NULL, lease_until = NULL, resend = false, attempt_count = o.attempt,
                last_attempt_at = moment - o.age_ms * interval '1 ms', last_duration_ms = o.duration_ms,
                last_status = o.status, last_error = o.error, last_response = o.response
            FROM unnest(outcomes) WITH ORDINALITY o
            WHERE outbox.is_leased(q, o.destination, o.event_seq, o.token)
            RETURNING o.verdict, o.ordinality, o.duration_ms, q.state, q.tries, q.event_seq
        )
        SELECT count(*) FILTER (WHERE verdict = 'delivered') AS succeeded,
               count(*) FILTER (WHERE verdict <> 'delivered') AS failed,
               count(*) FILTER (WHERE verdict IN ('retry', 'exhausted') AND tries = 1 AND ordinality > last_good) AS streak,
               -- Notices that fail raise no notice, or two broken alert destinations would feed each other.
               count(*) FILTER (WHERE state = 'failed' AND NOT starts_with(
                   (SELECT e.type FROM outbox.events e WHERE e.seq = event_seq), 'outboxd.')) AS given_up,
               count(*) FILTER (WHERE verdict = 'gone') > 0 AS gone,
               coalesce(sum(duration_ms), 0) AS busy_ms
        INTO kept FROM staying;
        SELECT succeeded + kept.succeeded, kept.failed, kept.streak, kept.given_up, kept.gone, busy_ms + kept.busy_ms
        INTO succeeded, failed, first_tries_failed_since, given_up, gone, busy_ms;
    END IF;

    INSERT INTO outbox.activity AS a VALUES (date_trunc('minute', moment), target, moment, succeeded, failed, busy_ms)
    ON CONFLICT (minute, destination) DO UPDATE
    SET succeeded = a.succeeded + excluded.succeeded, failed = a.failed + excluded.failed,
        duration_ms = a.duration_ms + excluded.duration_ms;
END $$;
