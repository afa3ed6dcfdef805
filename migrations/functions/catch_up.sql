-- To be called after a scan of the new line. A transaction that was open at the horizon may have committed before
-- that scan, with some of a key's events behind its start and later ones in it. If so, this moves the start back,
-- and the scan must be made again. Any other transaction stays on the list, since the scan may not have seen it.
CREATE OR REPLACE FUNCTION outbox.catch_up(INOUT mark outbox.mark) LANGUAGE plpgsql AS $$
DECLARE
    horizon outbox.mark := mark;
BEGIN
    IF mark.after > ANY (mark.floors) THEN
        horizon.open := ARRAY(SELECT id FROM unnest(mark.open, mark.floors) was(id, floor)
                              WHERE floor >= mark.after OR NOT pg_visible_in_snapshot(id::text::xid8, pg_current_snapshot()));
        mark := outbox.rewind(mark, horizon);
    END IF;
END $$;
