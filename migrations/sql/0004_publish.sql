-- The lowest UUIDv7 of a moment.
CREATE FUNCTION outbox.first_uuid_at(moment timestamptz) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT rpad(lpad(to_hex(floor(greatest(date_part('epoch', moment), 0) * 1000)::bigint), 12, '0') || '7', 32, '0')::uuid
$$;

-- A NOTIFY holds a database-wide lock through its commit, so publishers must not all send one. An idle
-- worker sets this sequence to 0, and only the publisher that then draws 1 notifies.
CREATE SEQUENCE outbox.doorbell MINVALUE 0 START 2;

-- Writes events, in the order given, and a queue row for each destination that subscribes to them.
-- Everything that publishes goes through here. `about` is a destination to leave out.
CREATE FUNCTION outbox.append(types text[], keys text[], payloads json[], about int DEFAULT 0)
RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
    moment   timestamptz := clock_timestamp();
    -- Randomness is slow to draw, so one call's ids count up from one random UUIDv7.
    id_head  text := left(outbox.first_uuid_at(moment)::text, 19);
    -- The variant bits 10, a zero that leaves room to count, and 61 random bits.
    id_tail  bigint := uuid_hash_extended(gen_random_uuid(), 0) & x'1fffffffffffffff'::bigint | x'8000000000000000'::bigint;
    ids      uuid[] := '{}';
    reached  int[];
    missing  bigint;
BEGIN
    FOR number IN 1..cardinality(types) LOOP
        ids[number] := id_head || to_hex(id_tail + number);
    END LOOP;

    WITH published AS (
        INSERT INTO outbox.events (id, published_at, type, key, data, destinations)
        SELECT e.id, moment, e.type, e.key, e.data,
               ARRAY(SELECT s.destination FROM outbox.subscriptions s
                     WHERE s.root IN (split_part(lower(e.type), '.', 1),
                                      CASE WHEN NOT starts_with(e.type, 'outboxd.') THEN '*' END)
                       AND lower(e.type) LIKE ANY (s.patterns) AND s.destination <> about)
        FROM (SELECT unnest(ids), unnest(types COLLATE "C"), unnest(keys), unnest(payloads)) e(id, type, key, data)
        RETURNING seq, key, destinations, octet_length(data::text) AS bytes
    ), queued AS (
        INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, key_hash)
        SELECT destination, seq, moment, moment, bytes, hashtextextended(key, destination)
        FROM (SELECT seq, key, bytes, unnest(destinations) AS destination FROM published) fanned
        RETURNING 1
    )
    SELECT max(destinations),
           cardinality(ids) - count(*) + coalesce(sum(cardinality(destinations)), 0) - (SELECT count(*) FROM queued)
    INTO reached, missing FROM published;

    IF missing > 0 THEN
        RAISE 'outbox.append: % events and deliveries were not written', missing;
    END IF;
    IF reached <> '{}' THEN
        IF nextval('outbox.doorbell') = 1 THEN
            -- A payload must stay under 8000 bytes. The poll that follows finds the rest.
            PERFORM pg_notify('outboxd', array_to_string(reached[:500], ','));
        END IF;
    END IF;
    RETURN ids;
END $$;

-- The interface for other programs. It runs with its owner's rights, so that a caller needs no access
-- to any table.
CREATE FUNCTION outbox.publish(type text, data json, key text DEFAULT NULL) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_bitmapscan = off AS $$
DECLARE
    complaint text;
BEGIN
    type := btrim(type, E' \t\r\n');
    complaint := CASE
        WHEN type IS NULL OR length(type) > 255 OR type !~ '^[A-Za-z0-9_:/-]+(\.[A-Za-z0-9_:/-]+)*$'
            THEN 'type must be 1 to 255 letters, digits, "_", "-", ":" or "/", in segments joined by dots'
        WHEN starts_with(lower(type), 'outboxd.') THEN 'type must not start with "outboxd.", which is reserved'
        WHEN data IS NULL THEN 'data must not be NULL'
        WHEN octet_length(data::text) > 1048576 THEN 'data must be at most 1048576 bytes'
        WHEN length(key) NOT BETWEEN 1 AND 255 THEN 'key must be NULL or 1 to 255 characters'
    END;
    IF complaint IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'outbox.publish: ' || complaint;
    END IF;
    RETURN (outbox.append(ARRAY[type], ARRAY[key], ARRAY[data]))[1];
END $$;

-- Tells the other destinations what happened to this one. All notices have the same fields, so that one
-- template serves them all.
CREATE FUNCTION outbox.announce(about int, type text, summary text, count int DEFAULT NULL)
RETURNS void LANGUAGE sql AS $$
    SELECT outbox.append(ARRAY[type], ARRAY[d.id::text], ARRAY[json_build_object(
               'destination_id', d.id, 'destination', d.name, 'summary', d.name || ' ' || summary, 'count', count)], about)
    FROM outbox.destinations d WHERE d.number = about
$$;
