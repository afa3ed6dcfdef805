-- All that a worker has to say to the queue about one destination, and its answer: attempts are
-- recorded, leases given back or renewed, and new rows claimed. It is one statement and one commit, so a
-- worker that freezes cannot be holding the gate. `holding` says whether the worker still has any lease.
--
-- A queue swings between empty and millions of rows faster than its statistics follow, so outboxd's
-- connections allow the planner only index lookups. Here it may not sort either: a claim must stop at its LIMIT.
CREATE OR REPLACE FUNCTION outbox.exchange(
    target int, attempts outbox.attempt[], released outbox.lease[], renewing outbox.lease[], holding boolean,
    token bigint, wanted int, bytes bigint, takes_a_suspect boolean,
    OUT version int,
    -- 'healthy', 'down', 'paused' or 'deleted'.
    OUT health text,
    OUT renewed int,
    -- NULL if there are none.
    OUT claims outbox.claimed[],
    -- If the claim is a probe, whether it is an untried delivery.
    OUT untried_probe boolean,
    OUT has_suspects boolean,
    -- The most attempts a second, if there is a limit.
    OUT rate float8,
    -- When the first of the claimed rows may be sent.
    OUT start_in_ms float8,
    -- When there will be more to claim, as far as can be known now.
    OUT next_in_ms float8
) LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    probe_gap   CONSTANT interval := '3 s';
    report_gap  CONSTANT interval := '1 min';
    -- Under a rate limit each delivery gets a time to be sent at. Those are handed out this far ahead.
    horizon     CONSTANT interval := '200 ms';
    gate        outbox.gates;
    settings    record;
    claimed     record;
    moment      timestamptz;
    first_slot  timestamptz;
    next_at     timestamptz;
    -- Whether a claim found less than was wanted.
    ran_dry     boolean := false;
    next_due    timestamptz;
    misdated    boolean;
BEGIN
    SELECT * INTO gate FROM outbox.gates WHERE destination = target FOR NO KEY UPDATE;
    SELECT d.version, d.ordered, d.rate_per_second AS rate_limit, d.breaker_threshold, d.deleted_at INTO settings
    FROM outbox.destinations d WHERE d.number = target;

    IF cardinality(attempts) > 0 THEN
        PERFORM outbox.settle(gate, attempts, settings.ordered, settings.breaker_threshold, settings.rate_limit);
        SELECT * INTO gate FROM outbox.gates WHERE destination = target;
    END IF;

    moment := clock_timestamp();
    IF cardinality(released) > 0 THEN
        UPDATE outbox.queue q SET lease_token = NULL, lease_until = NULL FROM unnest(released) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token);
    END IF;
    renewed := 0;
    IF cardinality(renewing) > 0 THEN
        -- A lease that has run out is not renewed: another event of its key may have been claimed meanwhile.
        UPDATE outbox.queue q SET lease_until = moment + interval '10 s' FROM unnest(renewing) l
        WHERE outbox.is_leased(q, l.destination, l.event_seq, l.token) AND q.lease_until > moment;
        GET DIAGNOSTICS renewed = ROW_COUNT;
    END IF;

    IF gate.backoff_cleared_at IS NOT NULL THEN
        PERFORM outbox.clear_backoff(target);
        next_at := moment;
    END IF;
    IF outbox.continue_replay(target) THEN
        next_at := moment;
    END IF;
    IF gate.unreported_failures > 0 AND gate.next_report_at NOT BETWEEN moment AND moment + report_gap THEN
        PERFORM outbox.announce(target, 'outboxd.delivery.failed',
                                format('has newly failed deliveries: %s', gate.unreported_failures), gate.unreported_failures);
        UPDATE outbox.gates SET unreported_failures = 0, next_report_at = moment + report_gap WHERE destination = target;
    END IF;

    version := settings.version;
    health := outbox.health(gate, settings.deleted_at);
    first_slot := moment;
    rate := least(settings.rate_limit, outbox.slowed_rate(gate, moment));
    gate.next_send_at := outbox.next_slot(gate, settings.rate_limit, moment);

    IF health = 'deleted' THEN
        -- Deleting discards only one batch, and a publisher may have added rows at the same moment.
        IF outbox.discard_newest(target) > 0 THEN
            next_at := moment;
        END IF;

    ELSIF health = 'down' THEN
        IF NOT holding AND wanted > 0 AND gate.next_send_at <= moment THEN
            SELECT * INTO claims, untried_probe, has_suspects
            FROM outbox.claim_probe(gate, settings.ordered, token, bytes, takes_a_suspect);
            ran_dry := claims IS NULL;
        END IF;
        -- One attempt at a time, the probe, finds out whether it is up again. The worker that is making it calls
        -- this every second, and each call puts the next probe off, so that no other worker starts one.
        IF holding OR claims IS NOT NULL THEN
            gate.next_send_at := greatest(gate.next_send_at, moment + greatest(probe_gap, interval '1 s' / rate));
            UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
        END IF;
        IF gate.next_send_at > moment THEN
            next_at := least(next_at, gate.next_send_at);
        END IF;

    ELSIF health = 'healthy' THEN
        IF rate IS NOT NULL THEN
            first_slot := greatest(moment, gate.next_send_at);
            wanted := least(wanted, ceil(date_part('epoch', moment + horizon - first_slot) * rate));
        END IF;
        IF wanted <= 0 THEN
            next_at := least(next_at, first_slot - horizon / 2);
        ELSE
            claimed := outbox.claim(gate, settings.ordered, token, wanted, bytes, takes_a_suspect);
            claims := claimed.claims; has_suspects := claimed.has_suspects; ran_dry := NOT claimed.more;
            gate.next_send_at := first_slot + coalesce(cardinality(claims), 0) * interval '1 s' / rate;
            IF rate IS NOT NULL AND claims IS NOT NULL THEN
                UPDATE outbox.gates SET next_send_at = gate.next_send_at WHERE destination = target;
            END IF;
            IF claimed.more THEN
                next_at := least(next_at, greatest(moment, gate.next_send_at - horizon / 2));
            END IF;
        END IF;
    END IF;

    IF ran_dry THEN
        SELECT q.due_at, outbox.is_misdated(q, moment) INTO next_due, misdated FROM outbox.queue q
        WHERE destination = target AND state = 'pending' AND due_at > moment ORDER BY due_at LIMIT 1;
        next_at := least(next_at, next_due);
        IF misdated THEN
            -- The clock has stepped back. Everything that waits is made due, whenever it was scheduled.
            UPDATE outbox.gates SET backoff_cleared_at = 'infinity' WHERE destination = target;
            next_at := moment;
        END IF;
    END IF;

    start_in_ms := date_part('epoch', first_slot - clock_timestamp()) * 1000;
    next_in_ms := date_part('epoch', next_at - clock_timestamp()) * 1000;
END $$;
