-- Brings a mark up to a new horizon. Events commit out of order, so for each transaction that has ended since,
-- the mark goes back to the lowest number that it can have drawn. One that stays open, such as a backup or a
-- migration, holds nothing back.
CREATE OR REPLACE FUNCTION outbox.rewind(mark outbox.mark, horizon outbox.mark) RETURNS outbox.mark
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF cardinality(mark.open) > 0 THEN
        mark.after := least(mark.after, (SELECT min(floor) FROM (SELECT unnest(mark.open), unnest(mark.floors)) was(id, floor)
                                         WHERE id <> ALL (horizon.open)));
    END IF;
    -- A transaction that was not open at the old head draws higher numbers than that.
    horizon.floors := ARRAY(SELECT coalesce(mark.floors[array_position(mark.open, id)], mark.head) FROM unnest(horizon.open) id);
    horizon.after := mark.after;
    RETURN horizon;
END $$;
