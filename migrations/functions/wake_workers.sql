-- Has every worker look at a destination as soon as this commits. It always sends a NOTIFY, unlike publishing,
-- since operators' changes are too rare for the cost to matter. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.wake_workers(target int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    place outbox.positions := outbox.position_of(target);
BEGIN
    place.next_at := clock_timestamp();
    -- If the clock has stepped back, what this transaction made due would lie behind the position.
    place.due_from := ARRAY(SELECT least(since, now()) FROM unnest(place.due_from) since);
    PERFORM outbox.save_position(place);
    PERFORM pg_notify('outboxd', target::text);
END $$;
