-- Whether a delivery with this many lost attempts in a row may be what kills its workers: see `record_losses`.
CREATE OR REPLACE FUNCTION outbox.is_suspect(losses int) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT losses >= 3
$$;
