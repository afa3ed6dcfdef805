-- Replaces a position that was read under the gate. The new one gets a key of its own: while an old snapshot is
-- open, each lookup of a key has to pass all the versions that the key has had since.
CREATE OR REPLACE FUNCTION outbox.save_position(place outbox.positions) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outbox.positions
    SET turn = turn + 1, mark = place.mark, due_from = place.due_from, leases = place.leases, next_at = place.next_at
    WHERE destination = place.destination AND turn = place.turn;
END $$;
