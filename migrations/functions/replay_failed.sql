-- Makes failed deliveries due, with a fresh retry budget. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.replay_failed(target int, seqs bigint[]) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    replayed int;
BEGIN
    UPDATE outbox.queue
    SET state = 'pending', line = 'replay', tries = 0, throttles = 0, losses = 0, not_before = NULL, due_at = clock_timestamp()
    WHERE ctid = ANY (outbox.rows_of(target, seqs));
    GET DIAGNOSTICS replayed = ROW_COUNT;
    RETURN replayed;
END $$;
