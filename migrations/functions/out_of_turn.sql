-- The rule of order: which of these rows, given oldest first, this worker may not lease now.
--
-- A row is `behind` if an earlier one of its key is unfinished and will not be in this worker's lease, or if the
-- worker has a whole run of that key already. It comes `too_soon` if a later one is leased, which happens after a
-- replay or a late commit. Earlier rows of the new line need no lookup, since they are leased or among these.
CREATE OR REPLACE FUNCTION outbox.out_of_turn(c outbox.claiming, seqs bigint[], keys bigint[], OUT behind bigint[], OUT too_soon bigint[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    leased bigint[] := c.own_seqs || c.other_seqs;
BEGIN
    SELECT array_agg(seq) FILTER (WHERE NOT is_too_soon OR seq <> first), array_agg(seq) FILTER (WHERE is_too_soon AND seq = first)
    INTO behind, too_soon
    FROM (
        SELECT asking[1] AS first, coalesce(last_leased > asking[1], false) AND blocker >= asking[1] AS is_too_soon,
               unnest(CASE WHEN last_leased > asking[1] OR others > 0 THEN asking
                           ELSE asking[1 + least(c.run - own, width_bucket(blocker, asking)):] END) AS seq
        FROM (
            SELECT k.*, least(
                       (SELECT event_seq FROM outbox.queue
                        WHERE key_hash = k.key AND state <> 'held' AND line <> 'new' AND event_seq NOT IN (SELECT unnest(leased))
                        ORDER BY event_seq LIMIT 1),
                       CASE WHEN own > 0 THEN (
                           SELECT event_seq FROM outbox.queue
                           WHERE key_hash = k.key AND state = 'held' AND event_seq > last_leased AND event_seq NOT IN (SELECT unnest(seqs))
                           ORDER BY event_seq LIMIT 1) END,
                       9223372036854775807) AS blocker
            FROM (SELECT key, array_agg(seq) FILTER (WHERE whose = 0) AS asking, max(seq) FILTER (WHERE whose > 0) AS last_leased,
                         count(*) FILTER (WHERE whose = 1)::int AS own, count(*) FILTER (WHERE whose = 2) AS others
                  FROM (SELECT unnest(seqs), unnest(keys), 0
                        UNION ALL
                        SELECT * FROM (SELECT unnest(c.own_seqs), unnest(c.own_keys), 1
                                       UNION ALL
                                       SELECT unnest(c.other_seqs), unnest(c.other_keys), 2) lease(seq, key, whose)
                        WHERE (key IN (SELECT unnest(keys))) IS TRUE) known(seq, key, whose)
                  WHERE key IS NOT NULL GROUP BY key) k
            OFFSET 0) blocked
    ) refused;
END $$;
