-- Claims one delivery of a destination that is down, to find out whether it still is. The fault may lie with
-- a run of bad messages, so the probes do not work through the backlog from its start: they take the newest
-- untried delivery and a random one in turns, and a retry only if none is untried. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.claim_probe(INOUT c outbox.claiming, gate outbox.gates, takes_a_suspect boolean)
LANGUAGE plpgsql AS $$
DECLARE
    up_to bigint := (c.mark).head;
BEGIN
    IF gate.probes % 2 = 1 THEN
        SELECT oldest + (newest - oldest) * random() INTO up_to
        FROM (SELECT event_seq FROM outbox.queue WHERE destination = c.destination ORDER BY event_seq LIMIT 1) first(oldest),
             (SELECT event_seq FROM outbox.queue WHERE destination = c.destination ORDER BY event_seq DESC LIMIT 1) last(newest);
    END IF;
    c.wanted := 1;
    c := outbox.advance(outbox.take(c, outbox.firsts_near(c, up_to, 1, gate), 1));
    IF c.claimed = 0 THEN
        c := outbox.claim(c, takes_a_suspect, gate);
    END IF;
    c.untried_probe := c.claimed > 0;
    IF c.claimed = 0 THEN
        c := outbox.claim(c, takes_a_suspect);
    END IF;
END $$;
