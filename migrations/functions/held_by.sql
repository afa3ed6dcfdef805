-- The earliest unfinished delivery of this row's key, if that is another.
CREATE OR REPLACE FUNCTION outbox.held_by(q outbox.queue) RETURNS TABLE (seq bigint) LANGUAGE sql STABLE AS $$
    SELECT nullif(least(first.seq, CASE WHEN cardinality(place.leases) > 0 THEN (
               SELECT min(l.event_seqs[array_position(l.key_hashes, q.key_hash)]) FROM unnest(place.leases) l
               WHERE q.key_hash IS NOT NULL) END), q.event_seq)
    FROM (SELECT (mark).after, leases FROM outbox.positions WHERE destination = q.destination ORDER BY turn DESC LIMIT 1) place,
         outbox.first_of_key(q, place.after) first
$$;
