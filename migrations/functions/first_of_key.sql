-- The first unfinished delivery of this row's key that is not held, leaving out new rows up to `after`. The new
-- line has no index by key, so it is searched through the events.
CREATE OR REPLACE FUNCTION outbox.first_of_key(q outbox.queue, after bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN least(
        q.event_seq,
        (SELECT event_seq FROM outbox.queue WHERE key_hash = q.key_hash AND state <> 'held' AND line <> 'new' ORDER BY event_seq LIMIT 1),
        (SELECT seq FROM (SELECT e.seq FROM (SELECT key FROM outbox.events WHERE seq = q.event_seq OFFSET 0) own,
                          LATERAL (SELECT seq FROM outbox.events e WHERE (e.key, e.seq) > (own.key, after) AND (e.key, e.seq) < (own.key, q.event_seq)
                                     AND e.key BETWEEN own.key AND own.key ORDER BY e.key, e.seq OFFSET 0) e
                          WHERE after < q.event_seq OFFSET 0) earlier
         WHERE (SELECT line = 'new' FROM outbox.queue WHERE destination = q.destination AND event_seq = seq) LIMIT 1));
END $$;
