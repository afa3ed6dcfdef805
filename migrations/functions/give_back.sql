-- These rows leave a lease with nothing sent. The scans have passed them, so they join the end of a line. All but
-- the first of a key are held at once, which spares the next claim that work. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.give_back(target int, seqs bigint[], ordered boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    given  tid[] := outbox.rows_of(target, seqs);
    firsts bigint[] := ARRAY(SELECT min(event_seq) FROM outbox.queue WHERE ctid = ANY (given) GROUP BY key_hash);
BEGIN
    UPDATE outbox.queue
    SET state = CASE WHEN ordered AND key_hash IS NOT NULL AND event_seq NOT IN (SELECT unnest(firsts))
                     THEN 'held' ELSE 'pending' END::outbox.delivery_state,
        line = CASE line WHEN 'new' THEN 'due' ELSE line END, due_at = clock_timestamp(), resend = false
    WHERE ctid = ANY (given) AND state <> 'failed';
END $$;
