-- Leases up to `wanted` due rows, and about `bytes` of payload, for ten seconds. A row that turns out to be
-- behind an earlier event of its key becomes `held`, which takes it out of the index that this scans.
--
-- The caller holds the gate, so no other claim or record of this destination is running: holding a row cannot
-- race with waking it, and the leases that this sees are all the leases there are. SKIP LOCKED keeps the claim
-- from waiting for a row that someone without the gate has locked, as from psql.
--
-- `frontier` is the gate's `claimed_up_to`: no event with a higher number has ever been claimed. With
-- `untried_only`, retries are passed over. `more` says whether another claim might find more at once.
CREATE OR REPLACE FUNCTION outbox.claim(
    target int, frontier bigint, ordered boolean, token bigint, wanted int, bytes bigint, untried_only boolean,
    OUT seqs bigint[], OUT attempt_counts int[], OUT tries smallint[], OUT more boolean
) LANGUAGE plpgsql AS $$
DECLARE
    -- The due rows may start with very many of one key, all but the first of which must become held. That
    -- must neither keep the gate for long nor keep other keys waiting. So each scan is wider than the last,
    -- up to this many rows, and a final one looks at the rows that became due most recently.
    widest CONSTANT int := 4000;
    moment  timestamptz := clock_timestamp();
    scan    int := wanted;
    far_end timestamptz;
    scanned int;
    behind  tid[];
    free    tid[];
    sizes   int[];
    offered bigint;
    newest  bigint;
BEGIN
    LOOP
        SELECT count(*), array_agg(ctid) FILTER (WHERE blocker < event_seq), array_agg(ctid) FILTER (WHERE blocker IS NULL),
               array_agg(payload_bytes) FILTER (WHERE blocker IS NULL), sum(payload_bytes) FILTER (WHERE blocker IS NULL)
        INTO scanned, behind, free, sizes, offered
        FROM (
            -- A blocker is an earlier row of the key, or a later one that is being sent because this
            -- one committed late or was replayed. Only the first kind makes this one held, since
            -- only that will wake it. The second kind cannot be past the frontier, so the search stops there
            -- and does not read the key's whole backlog.
            SELECT c.*, CASE WHEN ordered THEN (
                SELECT b.event_seq FROM outbox.queue b
                WHERE b.key_hash = c.key_hash AND b.state <> 'held' AND b.event_seq <= greatest(c.event_seq, frontier)
                  AND (b.event_seq < c.event_seq OR b.lease_until > moment)
                ORDER BY b.event_seq LIMIT 1) END AS blocker
            FROM (SELECT q.ctid, q.event_seq, q.key_hash, q.payload_bytes FROM outbox.queue q
                  WHERE q.destination = target AND q.state = 'pending'
                    AND q.due_at > coalesce(far_end, '-infinity') AND q.due_at <= moment
                    AND (q.lease_until IS NULL OR q.lease_until <= moment) AND (q.tries = 0 OR NOT untried_only)
                  ORDER BY q.due_at LIMIT scan FOR UPDATE SKIP LOCKED) c
            OFFSET 0) judged;

        IF behind IS NOT NULL THEN
            UPDATE outbox.queue SET state = 'held', lease_token = NULL, lease_until = NULL, resend = false
            WHERE ctid = ANY (behind);
        END IF;

        IF offered > bytes THEN
            free := ARRAY(SELECT id FROM (SELECT id, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before
                                          FROM unnest(free, sizes) f(id, size)) f WHERE before < bytes);
        END IF;
        IF cardinality(free) > 0 THEN
            WITH leased AS (
                UPDATE outbox.queue q SET lease_token = token, lease_until = moment + interval '10 s', resend = false
                WHERE ctid = ANY (free[:wanted])
                RETURNING q.event_seq, q.attempt_count, q.tries, q.payload_bytes
            )
            SELECT seqs || array_agg(event_seq), attempt_counts || array_agg(attempt_count), claim.tries || array_agg(leased.tries),
                   wanted - count(*), bytes - sum(payload_bytes), max(event_seq)
            INTO seqs, attempt_counts, tries, wanted, bytes, newest FROM leased;

            IF ordered AND newest > frontier THEN
                -- Set well ahead, so that few claims have to move it.
                frontier := newest + 1000;
                UPDATE outbox.gates SET claimed_up_to = frontier WHERE destination = target;
            END IF;
        END IF;

        more := wanted = 0 OR bytes <= 0 OR far_end IS NOT NULL;
        EXIT WHEN more OR scanned < scan;
        IF scan = widest THEN
            far_end := coalesce((SELECT due_at FROM outbox.queue WHERE destination = target AND state = 'pending' AND due_at <= moment
                                 ORDER BY due_at DESC OFFSET widest LIMIT 1), '-infinity');
        END IF;
        scan := least(scan * 8, widest);
    END LOOP;
END $$;
