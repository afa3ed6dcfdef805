-- Whether the queue row `q` is this delivery, and still has this lease.
--
-- With a plain `=` on the first column, the planner may walk the whole primary key of a queue that was
-- empty when last counted. `= ANY` leaves it only a lookup for each lease.
CREATE OR REPLACE FUNCTION outbox.is_leased(q outbox.queue, destination int, event_seq bigint, token bigint)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT q.destination = ANY (ARRAY[destination]) AND q.event_seq = event_seq AND q.lease_token = token
$$;
