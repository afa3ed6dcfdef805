-- Queues the next batch of a destination's replay, and returns whether there is more. One batch never holds the
-- gate for long, and each exchange takes another, so a replay ends even if whoever began it is gone. The caller
-- holds the gate.
CREATE OR REPLACE FUNCTION outbox.continue_replay(target int) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT int := 2000;
    rest    outbox.replays;
    seqs    bigint[];
    -- The place of the last key that this batch has reached, and that key's last event in it.
    reached bigint[];
BEGIN
    SELECT * INTO rest FROM outbox.replays WHERE destination = target;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    SELECT array_agg(seq), max(ARRAY[place, seq]) INTO seqs, reached FROM outbox.later_events(rest.keys, rest.afters, batch);
    PERFORM outbox.requeue(target, seqs, ordered => true);

    IF cardinality(seqs) = batch THEN
        UPDATE outbox.replays SET keys = keys[reached[1]:], afters = reached[2] || afters[reached[1] + 1:]
        WHERE destination = target;
        RETURN true;
    END IF;
    DELETE FROM outbox.replays WHERE destination = target;
    RETURN false;
END $$;
