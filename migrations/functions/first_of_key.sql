-- The first unfinished delivery of this row's key that is not held, leaving out new rows up to `after`. The new
-- line has no index by key, so it is searched through the events. As a table, this is planned with its caller.
CREATE OR REPLACE FUNCTION outbox.first_of_key(q outbox.queue, after bigint) RETURNS TABLE (seq bigint) LANGUAGE sql STABLE AS $$
    SELECT least(
        q.event_seq,
        (SELECT b.event_seq FROM outbox.queue b WHERE b.key_hash = q.key_hash AND b.state <> 'held' AND b.line <> 'new'
         ORDER BY b.event_seq LIMIT 1),
        CASE WHEN after < q.event_seq THEN (
            SELECT earlier.seq
            FROM (SELECT key FROM outbox.events WHERE seq = q.event_seq OFFSET 0) own,
                 -- Given `e.key = own.key` and a table that is mostly of one key, the planner would walk the primary key.
                 LATERAL (SELECT e.seq FROM outbox.events e WHERE (e.key, e.seq) > (own.key, after) AND e.key <= own.key
                          ORDER BY e.key, e.seq OFFSET 0) earlier
            WHERE earlier.seq >= q.event_seq
               OR (SELECT b.line = 'new' FROM outbox.queue b WHERE b.destination = q.destination AND b.event_seq = earlier.seq)
            LIMIT 1) END)
$$;
