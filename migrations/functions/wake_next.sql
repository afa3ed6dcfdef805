-- A held row always has an earlier row of its key that is not held. So when rows leave the queue, the
-- first held row of each of their keys is woken. If it is still blocked, the next claim holds it again.
-- The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.wake_next(key_hashes bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.queue SET state = 'pending'
    WHERE ctid = ANY (ARRAY(
        SELECT (SELECT q.ctid FROM outbox.queue q
                WHERE q.key_hash = freed AND q.state = 'held' ORDER BY q.event_seq LIMIT 1)
        FROM unnest(key_hashes) freed));
END $$;
