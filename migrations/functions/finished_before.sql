-- Whether all of an event's deliveries were delivered or discarded before a time.
CREATE OR REPLACE FUNCTION outbox.finished_before(seq bigint, destinations int[], cutoff timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT count(*) = cardinality(destinations) FROM outbox.history
    WHERE destination = ANY (destinations) AND event_seq = seq AND finished_at < cutoff
$$;
