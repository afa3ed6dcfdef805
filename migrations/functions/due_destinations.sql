-- The poll: which destinations of these kinds have work for a worker. It reads the events that have been published
-- since `mark`, which the worker keeps for its next poll, and so idle destinations cost nothing. With `since`, it
-- also finds those that have asked for a worker since then: for a retry, a lease that ran out, or a chore.
CREATE OR REPLACE FUNCTION outbox.due_destinations(kinds text[], INOUT mark outbox.mark, since timestamptz, OUT due int[])
LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    -- Past this many events, it is quicker to ask every destination.
    many CONSTANT int := 20000;
    -- A destination's request is dated before it commits, by less than this.
    late_commits CONSTANT interval := '10 s';
    reached int[];
BEGIN
    mark := outbox.rewind(coalesce(mark, (0, 0, '{}', '{}')::outbox.mark), outbox.horizon());
    -- The next publisher will send a NOTIFY. This is a write, so it must come after `horizon`.
    PERFORM setval('outbox.doorbell', 0) FROM outbox.doorbell WHERE last_value <> 0;
    IF mark.head - mark.after > many THEN
        reached := ARRAY(SELECT number FROM outbox.destinations ORDER BY number);
    ELSIF mark.head > mark.after THEN
        reached := ARRAY(SELECT DISTINCT unnest(destinations) FROM (
            SELECT DISTINCT destinations FROM outbox.events WHERE seq > mark.after AND seq <= mark.head) lists);
    END IF;

    IF reached IS NOT NULL THEN
        reached := ARRAY(
            SELECT target FROM unnest(reached) target,
            LATERAL (SELECT least((p.mark).after, (SELECT min(floor) FROM unnest((p.mark).floors) floor)) AS passed
                     FROM outbox.positions p WHERE destination = target ORDER BY turn DESC LIMIT 1) place,
            LATERAL (SELECT FROM outbox.queue
                     WHERE destination = target AND event_seq > greatest(mark.after, passed) AND line = 'new'
                     ORDER BY event_seq LIMIT 1) unclaimed
            WHERE (SELECT paused_at IS NULL FROM outbox.gates WHERE destination = target));
    END IF;
    IF since = 'epoch' OR since > now() THEN
        -- The worker has just started, or the clock has stepped back. No time can be trusted to lie ahead.
        reached := reached || ARRAY(SELECT destination FROM outbox.positions WHERE next_at IS NOT NULL);
    ELSIF since IS NOT NULL THEN
        reached := reached || ARRAY(SELECT destination FROM outbox.positions WHERE next_at BETWEEN since - late_commits AND now());
    END IF;
    IF reached <> '{}' THEN
        due := ARRAY(
            SELECT target FROM unnest(reached) target
            WHERE (SELECT kind = ANY (kinds) OR deleted_at IS NOT NULL FROM outbox.destinations WHERE number = target));
    END IF;
    mark.after := mark.head;
END $$;
