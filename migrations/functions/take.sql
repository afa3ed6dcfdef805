-- Leases up to `most` of these rows, oldest first, within the claim's bytes. It writes to none of those. A row that
-- must wait for another of its key is set aside, so that no scan meets it again.
--
-- The caller holds the gate, so the leases in `c` are all the leases there are. SKIP LOCKED keeps the claim from
-- waiting for a row that someone without the gate has locked, as from psql.
CREATE OR REPLACE FUNCTION outbox.take(INOUT c outbox.claiming, candidates tid[], most int) LANGUAGE plpgsql AS $$
DECLARE
    seqs     bigint[];
    keys     bigint[];
    sizes    int[];
    bytes    bigint;
    refused  record;
    behind   bigint[];
    too_soon bigint[];
    -- The first row that could have gone but for which there is no room: its event, and its size.
    no_room  bigint[];
BEGIN
    SELECT array_agg(event_seq), array_agg(CASE WHEN c.ordered THEN key_hash END), array_agg(payload_bytes), sum(payload_bytes),
           c.pasts || array_agg((event_seq, attempt_count, tries, throttles, last_status, line = 'suspect')::outbox.past)
                      FILTER (WHERE attempt_count > 0)
    INTO seqs, keys, sizes, bytes, c.pasts
    FROM (SELECT event_seq, key_hash, payload_bytes, attempt_count, tries, throttles, last_status, line
          FROM outbox.queue WHERE ctid = ANY (candidates) ORDER BY event_seq FOR UPDATE SKIP LOCKED) locked;
    IF seqs IS NULL THEN
        RETURN;
    ELSIF cardinality(seqs) < cardinality(candidates) THEN
        -- The later rows of a skipped row's key stay where they are, too.
        c := outbox.take(c, ARRAY(
            SELECT ctid FROM (SELECT ctid, event_seq = ANY (seqs) AS is_ours, key_hash,
                                     bool_and(event_seq = ANY (seqs)) OVER (PARTITION BY key_hash ORDER BY event_seq) AS all_are
                              FROM outbox.queue WHERE ctid = ANY (candidates)) q
            WHERE all_are OR is_ours AND (key_hash IS NULL OR NOT c.ordered)), most);
        RETURN;
    END IF;

    IF c.ordered THEN
        refused := outbox.out_of_turn(c, seqs, keys);
        behind := refused.behind; too_soon := refused.too_soon;
    END IF;
    IF behind IS NOT NULL OR too_soon IS NOT NULL OR cardinality(seqs) > most OR bytes > c.bytes THEN
        SELECT array_agg(seq) FILTER (WHERE fits), array_agg(key) FILTER (WHERE fits), coalesce(sum(size) FILTER (WHERE fits), 0),
               min(ARRAY[seq, size]) FILTER (WHERE NOT fits)
        INTO seqs, keys, bytes, no_room
        FROM (SELECT *, count(*) OVER so_far <= most AND sum(size) OVER so_far <= c.bytes AS fits
              FROM (SELECT unnest(seqs), unnest(keys), unnest(sizes)) listed(seq, key, size)
              WHERE seq NOT IN (SELECT unnest(behind || too_soon))
              WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) free;
        IF no_room[2] > c.bytes - bytes THEN
            c.needed_bytes := no_room[2];
        END IF;

        -- Only a finished earlier row wakes a held one, so a row that waits for a later one is tried again shortly.
        -- Nothing past `no_room` is touched: a held row must be behind one that is leased or has left the new line.
        UPDATE outbox.queue
        SET state = CASE WHEN event_seq = ANY (too_soon) THEN state ELSE 'held' END,
            line = CASE line WHEN 'new' THEN 'due' ELSE line END, due_at = clock_timestamp() + interval '250 ms'
        WHERE ctid = ANY (candidates) AND state = 'pending' AND event_seq < coalesce(no_room[1], event_seq + 1)
          AND (event_seq IN (SELECT unnest(behind || too_soon))) IS TRUE;
        c.has_set_aside := c.has_set_aside OR FOUND;
    END IF;

    c.own_seqs := c.own_seqs || seqs;
    c.own_keys := c.own_keys || keys;
    c.claimed := c.claimed + coalesce(cardinality(seqs), 0);
    c.wanted := c.wanted - coalesce(cardinality(seqs), 0);
    c.bytes := c.bytes - bytes;
END $$;
