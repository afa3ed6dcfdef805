-- Takes a worker's word on the lease in `c`: what it has attempted, what it had to abandon, and what it still holds.
-- Anything else in the lease is given back, and anything that is not in it does not count. So a report can be
-- sent twice, and claims whose answer was lost come back with the next one. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.take_report(
    INOUT c outbox.claiming, gate outbox.gates, threshold int, rate_limit float8,
    attempts outbox.attempt[], abandoned bigint[], holding bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    seen       outbox.recorded;
    unsettled  bigint[];
    freed      bigint[];
    freed_keys bigint[];
BEGIN
    IF cardinality(attempts) > 0 THEN
        seen := outbox.record(c.destination, attempts, c.own_seqs);
        PERFORM outbox.settle(gate, seen, threshold, rate_limit);
    END IF;

    SELECT coalesce(array_agg(seq) FILTER (WHERE is_held), '{}'), coalesce(array_agg(key) FILTER (WHERE is_held), '{}'),
           array_agg(seq) FILTER (WHERE NOT is_held)
    INTO c.own_seqs, c.own_keys, unsettled
    FROM (SELECT seq, key, seq IN (SELECT unnest(holding)) AS is_held
          FROM (SELECT unnest(c.own_seqs), unnest(c.own_keys)) lease(seq, key) OFFSET 0) lease;
    IF cardinality(unsettled) > coalesce(cardinality(seen.finished || seen.staying), 0) THEN
        unsettled := ARRAY(SELECT unnest(unsettled) EXCEPT SELECT unnest(seen.finished || seen.staying));
        PERFORM outbox.record_losses(c.destination, ARRAY(SELECT unnest(unsettled) INTERSECT SELECT unnest(abandoned)), now());
        PERFORM outbox.give_back(c.destination, ARRAY(SELECT unnest(unsettled) EXCEPT SELECT unnest(abandoned)), c.ordered);
    END IF;

    -- The worker has lived to report these, so they are not what kills workers, and their loss is forgiven.
    IF cardinality(abandoned) + cardinality(attempts) > coalesce(cardinality(seen.finished || seen.staying), 0) THEN
        UPDATE outbox.queue SET losses = losses - 1
        WHERE ctid = ANY (outbox.rows_of(c.destination, abandoned || ARRAY(SELECT event_seq FROM unnest(attempts)))) AND losses > 0;
    END IF;

    -- A key whose run goes on is woken when that ends.
    IF (SELECT true FROM outbox.queue WHERE destination = c.destination AND state = 'held' AND event_seq > seen.oldest_finished
        ORDER BY event_seq LIMIT 1) THEN
        SELECT array_agg(seq), array_agg(key) INTO freed, freed_keys
        FROM (SELECT unnest(seen.finished), unnest(seen.finished_keys)) finished(seq, key)
        WHERE key NOT IN (SELECT unnest(array_remove(c.own_keys, NULL)));
        PERFORM outbox.wake_next(freed, freed_keys);
    END IF;
END $$;
