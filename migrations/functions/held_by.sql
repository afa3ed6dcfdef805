-- The earliest unfinished delivery of this row's key, if that is another.
CREATE OR REPLACE FUNCTION outbox.held_by(q outbox.queue) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    place outbox.positions := outbox.position_of(q.destination);
BEGIN
    RETURN nullif(least(
        outbox.first_of_key(q, (place.mark).after),
        (SELECT l.event_seqs[array_position(l.key_hashes, q.key_hash)] FROM unnest(place.leases) l
         WHERE q.key_hash = ANY (l.key_hashes))), q.event_seq);
END $$;
