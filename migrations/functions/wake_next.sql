-- These rows have left the queue, so the next held row of each of their keys is woken. If it is still blocked,
-- the next claim holds it again. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.wake_next(seqs bigint[], key_hashes bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.queue SET state = 'pending', due_at = clock_timestamp()
    WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM outbox.queue WHERE key_hash = freed.key AND state = 'held' AND event_seq > freed.seq
                ORDER BY event_seq LIMIT 1)
        FROM (SELECT key, min(seq) AS seq FROM (SELECT unnest(seqs), unnest(key_hashes)) gone(seq, key) GROUP BY key) freed));
END $$;
