-- The events whose deliveries to a destination are pending, held or leased, found without passing the failed ones.
-- With `most`, only that many of the oldest are taken from each place that they can be in.
CREATE OR REPLACE FUNCTION outbox.waiting(target int, most int) RETURNS TABLE (event_seq bigint) LANGUAGE sql STABLE AS $$
    SELECT found.event_seq
    FROM (SELECT least((mark).after, (SELECT min(floor) FROM unnest((mark).floors) floor)) AS passed, leases
          FROM outbox.positions WHERE destination = target ORDER BY turn DESC LIMIT 1) place,
    LATERAL ((SELECT event_seq FROM outbox.queue WHERE destination = target AND event_seq > passed AND line = 'new'
              ORDER BY event_seq LIMIT most)
             UNION ALL
             (SELECT seq FROM unnest(leases) lease, unnest(lease.event_seqs) seq
              WHERE seq <= passed AND (SELECT line = 'new' FROM outbox.queue WHERE destination = target AND event_seq = seq)
              ORDER BY seq LIMIT most)
             UNION ALL
             (SELECT event_seq FROM outbox.queue WHERE destination = target AND state = 'pending' AND line <> 'new'
              ORDER BY event_seq LIMIT most)
             UNION ALL
             (SELECT event_seq FROM outbox.queue WHERE destination = target AND state = 'held' ORDER BY event_seq LIMIT most)) found
$$;
