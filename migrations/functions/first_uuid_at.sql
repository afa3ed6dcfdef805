-- The lowest UUIDv7 of a moment. Events and orders have such ids, so this finds them by time in the index on
-- their id.
CREATE OR REPLACE FUNCTION outbox.first_uuid_at(moment timestamptz) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT rpad(lpad(to_hex(floor(greatest(date_part('epoch', moment), 0) * 1000)::bigint), 12, '0') || '7', 32, '0')::uuid
$$;
