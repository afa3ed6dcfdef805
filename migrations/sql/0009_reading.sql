-- Queue and history as one, for lists and for people with psql. Workers never read it.
CREATE VIEW outbox.deliveries AS
SELECT destination, event_seq, published_at,
       CASE WHEN lease_until > now() THEN 'delivering' ELSE state END AS state,
       CASE WHEN state = 'pending' AND NOT coalesce(lease_until > now(), false) THEN due_at END AS next_attempt_at,
       NULL::timestamptz AS finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.queue
UNION ALL
SELECT destination, event_seq, published_at, state, NULL, finished_at,
       attempt_count, last_attempt_at, last_duration_ms, last_status, last_error, last_response
FROM outbox.history;

-- Whether all of an event's deliveries were delivered or discarded before a time.
CREATE FUNCTION outbox.finished_before(seq bigint, destinations int[], cutoff timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT count(*) = cardinality(destinations) FROM outbox.history
    WHERE destination = ANY (destinations) AND event_seq = seq AND finished_at < cutoff
$$;

-- Functions are executable by everyone unless this is said.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA outbox FROM PUBLIC;
