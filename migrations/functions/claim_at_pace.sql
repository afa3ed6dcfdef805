-- Claims what the breaker and the rate limit allow now, and works out when to claim again. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.claim_at_pace(
    INOUT c outbox.claiming, gate outbox.gates, rate_limit float8, takes_a_suspect boolean
) LANGUAGE plpgsql AS $$
DECLARE
    -- Under a rate limit each delivery gets a time to be sent at. Those are handed out this far ahead.
    ahead CONSTANT interval := '200 ms';
    moment  timestamptz := clock_timestamp();
    -- The time before which nothing more is claimed.
    open_at timestamptz := outbox.next_slot(gate, rate_limit, moment);
    asked   boolean := c.wanted > 0;
BEGIN
    c.rate := least(rate_limit, outbox.slowed_rate(gate, moment));
    IF gate.down_since IS NOT NULL THEN
        -- One attempt at a time, the probe, finds out whether it is up again. `settle` sets the time of the next.
        IF asked AND open_at <= moment AND cardinality(c.own_seqs || c.other_seqs) = 0 THEN
            c := outbox.claim_probe(c, gate, takes_a_suspect);
            UPDATE outbox.gates SET probes = probes + 1 WHERE destination = c.destination AND c.claimed > 0;
        END IF;
        IF cardinality(c.own_seqs || c.other_seqs) > 0 THEN
            RETURN;
        END IF;
    ELSIF c.rate IS NULL THEN
        c := outbox.claim(c, takes_a_suspect);
        open_at := moment;
    ELSE
        c.start_at := greatest(moment, open_at);
        c.wanted := least(c.wanted, greatest(0, ceil(date_part('epoch', moment + ahead - c.start_at) * c.rate)));
        asked := c.wanted > 0;
        -- A row that waited for another of its run would miss its time.
        c.run := 1;
        c := outbox.claim(c, takes_a_suspect);
        open_at := c.start_at + c.claimed * interval '1 s' / c.rate;
        UPDATE outbox.gates SET next_send_at = open_at WHERE destination = c.destination AND c.claimed > 0;
        open_at := open_at - ahead / 2;
    END IF;

    -- If rows are due and none could be taken, someone has locked them. Asking again at once would not help.
    IF asked AND c.claimed = 0 AND NOT c.has_set_aside AND least(c.first_due[1], c.first_due[2], c.first_due[4]) <= clock_timestamp() THEN
        open_at := greatest(open_at, moment + interval '100 ms');
    END IF;
    c.next_at := least(c.first_due[1], c.first_due[2], c.first_due[4]);
    IF c.next_at > moment + interval '5 s' AND (
        SELECT outbox.is_misdated(q, moment) FROM outbox.queue q
        WHERE destination = c.destination AND line IN ('due', 'replay') AND line <> 'new' AND state = 'pending' AND due_at = c.next_at LIMIT 1)
    THEN
        -- The clock has stepped back. Everything that waits is made due, whenever it was scheduled.
        UPDATE outbox.gates SET backoff_cleared_at = 'infinity' WHERE destination = c.destination;
        c.next_at := moment;
    END IF;
    c.next_at := CASE WHEN c.next_at < open_at THEN open_at ELSE c.next_at END;
    c.suspect_at := CASE WHEN c.first_due[3] < open_at THEN open_at ELSE c.first_due[3] END;
END $$;
