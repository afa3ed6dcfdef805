-- All that a worker has to say to the queue about one destination, and its answer: outcomes are
-- recorded, leases given back or renewed, and new rows claimed. It is one statement and one commit, so a
-- worker that freezes cannot be holding the gate.
--
-- A queue swings between empty and millions of rows faster than its statistics follow, so outboxd's
-- connections allow the planner only index lookups. Here it may not sort either: a claim must stop at its LIMIT.
CREATE FUNCTION outbox.exchange(
    target int, outcomes outbox.outcome[], released outbox.lease[], renewing outbox.lease[], holding boolean,
    token bigint, wanted int, bytes bigint,
    OUT version int,
    -- 'healthy', 'down', 'paused' or 'deleted'.
    OUT health text,
    OUT renewed int,
    -- The claimed rows, or NULL.
    OUT seqs bigint[], OUT attempt_counts int[], OUT tries smallint[],
    -- When the first of the claimed rows may be sent.
    OUT start_in_ms float8,
    -- When there will be more to claim, as far as can be known now.
    OUT next_in_ms float8
) LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    probe_gap   CONSTANT interval := '3 s';
    report_gap  CONSTANT interval := '1 min';
    -- How far ahead slots under a rate limit are handed out.
    horizon     CONSTANT interval := '200 ms';
    gate        outbox.gates;
    settings    record;
    claimed     record;
    moment      timestamptz;
    first_slot  timestamptz;
    next_at     timestamptz;
BEGIN
    SELECT * INTO gate FROM outbox.gates WHERE destination = target FOR NO KEY UPDATE;
    SELECT d.version, d.ordered, d.rate_per_second AS rate, d.breaker_threshold, d.deleted_at INTO settings
    FROM outbox.destinations d WHERE d.number = target;

    IF cardinality(outcomes) > 0 THEN
        PERFORM outbox.settle(gate, outcomes, settings.ordered, settings.breaker_threshold);
        SELECT * INTO gate FROM outbox.gates WHERE destination = target;
    END IF;

    moment := clock_timestamp();
    IF cardinality(released) > 0 THEN
        UPDATE outbox.queue q SET lease_token = NULL, lease_until = NULL FROM unnest(released) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token);
    END IF;
    renewed := 0;
    IF cardinality(renewing) > 0 THEN
        -- A lease that ran out stays out: another event of its key may have been claimed meanwhile.
        UPDATE outbox.queue q SET lease_until = moment + interval '10 s' FROM unnest(renewing) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token) AND q.lease_until > moment;
        GET DIAGNOSTICS renewed = ROW_COUNT;
    END IF;

    IF gate.backoff_cleared_at IS NOT NULL THEN
        PERFORM outbox.clear_backoff(target);
        next_at := moment;
    END IF;
    IF gate.unreported_failures > 0 AND gate.next_report_at <= moment THEN
        PERFORM outbox.announce(target, 'outboxd.delivery.failed',
                                format('has newly failed deliveries: %s', gate.unreported_failures), gate.unreported_failures);
        UPDATE outbox.gates SET unreported_failures = 0, next_report_at = moment + report_gap WHERE destination = target;
    END IF;

    version := settings.version;
    health := outbox.health(gate, settings.deleted_at);
    first_slot := moment;

    IF health = 'deleted' THEN
        -- The rest of a long backlog, and rows from publishers that raced with the deletion.
        IF outbox.discard_newest(target) > 0 THEN
            next_at := moment;
        END IF;

    ELSIF health = 'down' THEN
        IF NOT holding AND wanted > 0 AND gate.next_send_at <= moment THEN
            claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, 1, bytes, untried_only => true);
            IF claimed.seqs IS NULL THEN
                claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, 1, bytes, untried_only => false);
            END IF;
            seqs := claimed.seqs; attempt_counts := claimed.attempt_counts; tries := claimed.tries;
        END IF;
        -- The worker with the probe comes by every second, and so keeps the others from sending a second one.
        IF holding OR seqs IS NOT NULL THEN
            gate.next_send_at := greatest(gate.next_send_at, moment + greatest(probe_gap, interval '1 s' / settings.rate));
            UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
        END IF;
        IF gate.next_send_at > moment THEN
            next_at := least(next_at, gate.next_send_at);
        END IF;

    ELSIF health = 'healthy' THEN
        IF settings.rate IS NOT NULL THEN
            first_slot := greatest(moment, gate.next_send_at);
            wanted := least(wanted, ceil(date_part('epoch', moment + horizon - first_slot) * settings.rate));
        END IF;
        IF wanted <= 0 THEN
            next_at := least(next_at, first_slot - horizon / 2);
        ELSE
            claimed := outbox.claim(target, gate.claimed_up_to, settings.ordered, token, wanted, bytes, untried_only => false);
            seqs := claimed.seqs; attempt_counts := claimed.attempt_counts; tries := claimed.tries;
            gate.next_send_at := first_slot + coalesce(cardinality(seqs), 0) * interval '1 s' / settings.rate;
            IF settings.rate IS NOT NULL AND seqs IS NOT NULL THEN
                UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
            END IF;
            IF claimed.more THEN
                next_at := least(next_at, greatest(moment, gate.next_send_at - horizon / 2));
            ELSE
                next_at := least(next_at, (SELECT due_at FROM outbox.queue
                                           WHERE destination = target AND state = 'pending' AND due_at > moment
                                           ORDER BY due_at LIMIT 1));
            END IF;
        END IF;
    END IF;

    start_in_ms := date_part('epoch', first_slot - clock_timestamp()) * 1000;
    next_in_ms := date_part('epoch', next_at - clock_timestamp()) * 1000;
END $$;

CREATE FUNCTION outbox.health(gate outbox.gates, deleted_at timestamptz) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN deleted_at IS NOT NULL THEN 'deleted'
                WHEN gate.paused_at IS NOT NULL THEN 'paused'
                WHEN gate.down_since IS NOT NULL THEN 'down'
                ELSE 'healthy' END
$$;

-- The poll: which destinations of these kinds need an exchange. It first asks for the doorbell, so that
-- an event which this does not see will ring it.
CREATE FUNCTION outbox.due_destinations(kinds text[]) RETURNS int[] LANGUAGE plpgsql SET enable_sort = off AS $$
BEGIN
    PERFORM setval('outbox.doorbell', 0) FROM outbox.doorbell WHERE last_value <> 0;
    RETURN ARRAY(
        -- Hops from one destination's first pending row to the next one's, so idle destinations cost nothing.
        WITH RECURSIVE waiting AS (
            SELECT 0 AS destination, NULL::timestamptz AS due_at
            UNION ALL
            SELECT next.* FROM waiting w, LATERAL (
                SELECT q.destination, q.due_at FROM outbox.queue q
                WHERE q.destination > w.destination AND q.state = 'pending' ORDER BY q.destination, q.due_at LIMIT 1) next
        )
        SELECT w.destination FROM waiting w
        WHERE w.due_at <= now()
          AND (SELECT g.paused_at IS NULL AND g.next_send_at <= now() + interval '1 s'
               FROM outbox.gates g WHERE g.destination = w.destination)
          AND (SELECT d.kind = ANY (kinds) FROM outbox.destinations d WHERE d.number = w.destination)
          AND (SELECT true FROM outbox.queue q
               WHERE q.destination = w.destination AND q.state = 'pending' AND q.due_at BETWEEN w.due_at AND now()
                 AND (q.lease_until IS NULL OR q.lease_until <= now())
               ORDER BY q.due_at LIMIT 1)
        UNION ALL
        SELECT destination FROM outbox.gates
        WHERE backoff_cleared_at IS NOT NULL OR (unreported_failures > 0 AND next_report_at <= now())
        UNION ALL
        SELECT d.number FROM outbox.destinations d
        WHERE d.deleted_at IS NOT NULL
          AND (SELECT true FROM outbox.queue q WHERE q.destination = d.number ORDER BY q.event_seq LIMIT 1));
END $$;
