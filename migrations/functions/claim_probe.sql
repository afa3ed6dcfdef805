-- Claims one delivery of a destination that is down, to find out whether it still is. The fault may lie with
-- a run of bad messages, so the probes do not work through the backlog from its start: they take the newest
-- untried delivery and a random one in turns, and a retry only if none is untried. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.claim_probe(
    gate outbox.gates, ordered boolean, token bigint, bytes bigint, takes_a_suspect boolean,
    OUT claims outbox.claimed[], OUT untried boolean, OUT has_suspects boolean
) LANGUAGE plpgsql AS $$
DECLARE
    oldest  bigint := (SELECT event_seq FROM outbox.queue WHERE destination = gate.destination ORDER BY event_seq LIMIT 1);
    up_to   bigint := (SELECT event_seq FROM outbox.queue WHERE destination = gate.destination ORDER BY event_seq DESC LIMIT 1);
    chosen  outbox.queue;
    head    outbox.queue;
    claimed record;
BEGIN
    IF gate.probes % 2 = 1 THEN
        up_to := oldest + (up_to - oldest) * random();
    END IF;
    SELECT (q).* INTO chosen
    FROM (SELECT q FROM outbox.queue q WHERE destination = gate.destination AND event_seq <= up_to ORDER BY event_seq DESC LIMIT 2000) near
    WHERE (q).state = 'pending' AND outbox.is_untried(q, gate) LIMIT 1;
    IF ordered THEN
        -- Only the first of a key can be sent.
        SELECT * INTO head FROM outbox.queue WHERE key_hash = chosen.key_hash AND state <> 'held' ORDER BY event_seq LIMIT 1;
        IF head.state = 'pending' AND outbox.is_untried(head, gate) THEN
            chosen := head;
        END IF;
    END IF;

    untried := true;
    claimed := outbox.claim(gate, ordered, token, 1, bytes, takes_a_suspect, untried, chosen.due_at - interval '1 microsecond', chosen.event_seq);
    IF claimed.claims IS NULL THEN
        claimed := outbox.claim(gate, ordered, token, 1, bytes, takes_a_suspect, untried);
    END IF;
    IF claimed.claims IS NULL THEN
        untried := false;
        claimed := outbox.claim(gate, ordered, token, 1, bytes, takes_a_suspect, untried);
    END IF;
    claims := claimed.claims;
    has_suspects := claimed.has_suspects;
    UPDATE outbox.gates SET probes = probes + 1 WHERE destination = gate.destination AND claims IS NOT NULL;
END $$;
