-- Sends delivered events again, and returns how many of `seqs` it has taken. On an ordered destination the later
-- delivered events of their keys follow them, so that the receiver ends on the newest. Those can be any number, so
-- only the first batch is queued here, and `continue_replay` does the rest. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.replay_delivered(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    in_order boolean := (SELECT ordered FROM outbox.destinations WHERE number = target);
    refused  bigint[];
    taken    int;
    alone    bigint[];
    chained  bigint[];
BEGIN
    -- The clean-up takes this lock too. So either it has finished its batch, or it will see this replay.
    PERFORM FROM outbox.cleaned WHERE only_row FOR SHARE;
    refused := outbox.outdated(target, seqs);
    seqs := ARRAY(SELECT unnest(seqs) EXCEPT SELECT unnest(refused));
    SELECT count(*), array_agg(seq) FILTER (WHERE key IS NULL OR NOT in_order), array_agg(seq) FILTER (WHERE key IS NOT NULL AND in_order)
    INTO taken, alone, chained FROM outbox.events WHERE seq = ANY (seqs);

    PERFORM outbox.requeue(target, alone, ordered => false);
    IF chained IS NOT NULL THEN
        -- These keys go ahead of any that an earlier replay has left, so that what was asked for is queued at once.
        INSERT INTO outbox.replays (destination, keys, afters)
        SELECT target, array_agg(key ORDER BY place, after, key), array_agg(after ORDER BY place, after, key)
        FROM (SELECT key, min(after) AS after, min(place) AS place
              FROM (SELECT key, seq - 1, 0 FROM outbox.events WHERE seq = ANY (chained)
                    UNION ALL
                    SELECT k.* FROM outbox.replays r, unnest(r.keys, r.afters) WITH ORDINALITY k WHERE r.destination = target
                   ) wanted(key, after, place)
              GROUP BY key) merged
        ON CONFLICT (destination) DO UPDATE SET keys = excluded.keys, afters = excluded.afters;
        PERFORM outbox.continue_replay(target);
    END IF;
    RETURN taken;
END $$;
