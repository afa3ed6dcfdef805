-- The newest event number that has been drawn, and the transactions that may yet commit events up to it.
-- Call it before the transaction has written or locked anything, and read the queue afterwards.
CREATE OR REPLACE FUNCTION outbox.horizon() RETURNS outbox.mark LANGUAGE plpgsql AS $$
DECLARE
    -- The order matters. A publisher has its transaction id before it draws a number, so whoever has drawn one
    -- up to `head` has either ended by the time of the snapshot, or is found to be open.
    head     bigint := (SELECT last_value - 1 + is_called::int FROM outbox.events_seq_seq);
    snapshot pg_snapshot := pg_current_snapshot();
    -- A snapshot lists no id from this one on. `age` says how many of those have been handed out.
    unlisted xid8 := pg_snapshot_xmax(snapshot);
BEGIN
    RETURN (head, head,
            ARRAY(SELECT pg_snapshot_xip(snapshot)::text::bigint
                  UNION ALL
                  SELECT unlisted::text::bigint + generate_series(0, age(unlisted::xid) - 1)),
            NULL::bigint[]);
END $$;
