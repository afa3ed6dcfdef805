-- Writes events, in the order given, and a queue row for each destination that subscribes to them.
-- Everything that publishes goes through here. `about` is a destination to leave out.
-- `may_be_prepared` says that the transaction is another program's, which may end it with PREPARE TRANSACTION.
CREATE OR REPLACE FUNCTION outbox.append(types text[], keys text[], payloads json[], about int DEFAULT 0, may_be_prepared boolean DEFAULT false)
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
    -- `horizon` relies on a publisher having this before it draws an event's number.
    own_id   xid8 := pg_current_xact_id();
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
    -- `reached` is the destinations of one of the events. Only the first publisher after a poll draws 1.
    -- A transaction that has sent a NOTIFY cannot be prepared, so where the server allows that, polls find the event.
    IF reached <> '{}' AND NOT (may_be_prepared AND current_setting('max_prepared_transactions') <> '0') THEN
        IF nextval('outbox.doorbell') = 1 THEN
            -- A NOTIFY's payload must stay under 8000 bytes. The poll that follows finds the rest.
            PERFORM pg_notify('outboxd', array_to_string(reached[:500], ','));
        END IF;
    END IF;
    RETURN ids;
END $$;
