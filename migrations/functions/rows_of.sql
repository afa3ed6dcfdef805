-- Where these deliveries of a destination are in the queue. Each is looked up by its whole primary key: given one
-- destination for all, the planner may read all of that destination's rows.
CREATE OR REPLACE FUNCTION outbox.rows_of(target int, seqs bigint[]) RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT (SELECT ctid FROM outbox.queue WHERE destination = target AND event_seq = seq) FROM unnest(seqs) seq);
END $$;
