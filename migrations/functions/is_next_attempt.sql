-- Whether the queue row `q` is this delivery, and the attempt with this number is the one that it lacks.
--
-- With a plain `=` on the first column, the planner may walk the whole primary key of a queue that was
-- empty when last counted. `= ANY` leaves it only a lookup for each attempt.
CREATE OR REPLACE FUNCTION outbox.is_next_attempt(q outbox.queue, destination int, event_seq bigint, number int)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT q.destination = ANY (ARRAY[destination]) AND q.event_seq = event_seq AND q.attempt_count + 1 = number
$$;
