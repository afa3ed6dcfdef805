-- All that a worker has to say to the queue about one destination, and its answer: attempts are recorded, the
-- lease is renewed, and new rows are claimed. It is one statement and one commit, so a worker that freezes cannot
-- be holding the gate.
--
-- A queue swings between empty and millions of rows faster than its statistics follow, so outboxd's
-- connections allow the planner only index lookups. Here it must also avoid sorts: a claim must stop at its LIMIT.
CREATE OR REPLACE FUNCTION outbox.exchange(
    target int, worker uuid, report bigint, attempts outbox.attempt[], abandoned bigint[], holding bigint[],
    wanted int, bytes bigint, run int, takes_a_suspect boolean,
    OUT version int,
    -- 'healthy', 'down', 'paused' or 'deleted'.
    OUT health text,
    -- Whether all of `holding` was still in the lease.
    OUT is_renewed boolean,
    -- The deliveries that are newly leased, and their keys if the destination keeps order.
    OUT event_seqs bigint[], OUT key_hashes bigint[], OUT pasts outbox.past[],
    -- If the claim is a probe, whether it is an untried delivery.
    OUT untried_probe boolean,
    OUT has_suspects boolean,
    -- The size of the next payload, if that did not fit.
    OUT needed_bytes int,
    -- The most attempts a second, if there is a limit.
    OUT rate float8,
    -- When the first of the claimed rows may be sent.
    OUT start_in_ms float8,
    -- When there will be more to do, as far as can be known now.
    OUT next_in_ms float8
) LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    lease_time CONSTANT interval := '10 s';
    horizon  outbox.mark := outbox.horizon();
    gate     outbox.gates;
    place    outbox.positions;
    settings record;
    lease    record;
    others   outbox.lease[] := '{}';
    c        outbox.claiming;
    -- When a chore is due, or another worker's lease runs out.
    chore_at timestamptz;
    moment   timestamptz;
BEGIN
    SELECT * INTO gate FROM outbox.gates WHERE destination = target FOR NO KEY UPDATE;
    SELECT d.version, d.ordered, d.rate_per_second, d.breaker_threshold, d.deleted_at INTO settings
    FROM outbox.destinations d WHERE d.number = target;
    place := outbox.position_of(target);
    c.destination := target; c.ordered := settings.ordered; c.wanted := wanted; c.bytes := bytes; c.run := run;
    c.mark := outbox.rewind(place.mark, horizon); c.due_from := place.due_from;
    c.own_seqs := '{}'; c.own_keys := '{}'; c.claimed := 0; c.has_set_aside := false;

    IF outbox.continue_replay(target) THEN
        chore_at := now();
    END IF;
    IF cardinality(place.leases) + cardinality(attempts) + cardinality(abandoned) > 0 THEN
        FOR lease IN SELECT l.* FROM outbox.leases l WHERE l.destination = target LOOP
            IF lease.worker = worker AND lease.report >= report THEN
                RAISE 'report % of worker % comes after a later one', report, worker;
            ELSIF lease.worker = worker THEN
                c.own_seqs := lease.event_seqs; c.own_keys := lease.key_hashes;
            ELSIF lease.until <= clock_timestamp() THEN
                PERFORM outbox.record_losses(target, lease.event_seqs, lease.until);
            ELSE
                -- Only a clock that has stepped back can make it longer than `lease_time`.
                lease.until := least(lease.until, clock_timestamp() + lease_time);
                others := others || (lease.worker, lease.report, lease.until, lease.event_seqs, lease.key_hashes)::outbox.lease;
                c.other_seqs := c.other_seqs || lease.event_seqs; c.other_keys := c.other_keys || lease.key_hashes;
                chore_at := least(chore_at, lease.until);
            END IF;
        END LOOP;
        c := outbox.take_report(c, gate, settings.breaker_threshold, settings.rate_per_second, attempts, abandoned, holding);
        SELECT * INTO gate FROM outbox.gates WHERE destination = target;
    END IF;
    is_renewed := cardinality(c.own_seqs) = cardinality(holding);

    chore_at := least(chore_at, outbox.do_chores(gate));
    -- Deleting discards only one batch, and a publisher may have added rows at the same moment.
    IF settings.deleted_at IS NOT NULL AND outbox.discard_newest(target, c.own_seqs || c.other_seqs) > 0 THEN
        chore_at := now();
    END IF;

    version := settings.version;
    health := outbox.health(gate, settings.deleted_at);
    c := outbox.advance(c);
    IF health IN ('healthy', 'down') THEN
        c := outbox.claim_at_pace(c, gate, settings.rate_per_second, takes_a_suspect);
    END IF;

    moment := clock_timestamp();
    place.mark := c.mark;
    place.due_from := c.due_from;
    place.leases := others;
    place.next_at := least(chore_at, c.next_at, c.suspect_at);
    IF cardinality(c.own_seqs) > 0 THEN
        place.leases := others || (worker, report, moment + lease_time, c.own_seqs, c.own_keys)::outbox.lease;
        place.next_at := least(place.next_at, moment + lease_time);
    END IF;
    -- A poll looks only at recent times.
    place.next_at := CASE WHEN place.next_at < moment THEN moment ELSE place.next_at END;
    PERFORM outbox.save_position(place);

    event_seqs := c.own_seqs[cardinality(c.own_seqs) - c.claimed + 1:];
    key_hashes := c.own_keys[cardinality(c.own_seqs) - c.claimed + 1:];
    pasts := c.pasts; untried_probe := c.untried_probe; needed_bytes := c.needed_bytes; rate := c.rate;
    has_suspects := coalesce(c.suspect_at <= moment, false);
    start_in_ms := date_part('epoch', coalesce(c.start_at, moment) - moment) * 1000;
    next_in_ms := date_part('epoch', least(chore_at, c.next_at, CASE WHEN NOT has_suspects THEN c.suspect_at END) - moment) * 1000;
END $$;
