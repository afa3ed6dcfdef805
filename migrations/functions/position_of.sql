-- A destination's position. Reading from the newest turn down never meets the dead ones.
CREATE OR REPLACE FUNCTION outbox.position_of(target int) RETURNS outbox.positions LANGUAGE plpgsql STABLE AS $$
DECLARE
    place outbox.positions;
BEGIN
    SELECT * INTO place FROM outbox.positions WHERE destination = target ORDER BY turn DESC LIMIT 1;
    RETURN place;
END $$;
