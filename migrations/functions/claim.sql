-- Leases up to `wanted` due rows, and about `bytes` of payload, for ten seconds. A row that turns out to be
-- behind an earlier event of its key becomes `held`, which takes it out of the index that this scans.
--
-- The caller holds the gate, so no other claim or record of this destination is running: holding a row cannot
-- race with waking it, and the leases that this sees are all the leases there are. SKIP LOCKED keeps the claim
-- from waiting for a row that someone without the gate has locked, as from psql.
--
-- At most one suspect is taken, and only with `takes_a_suspect`. The last three arguments narrow the search for
-- a probe. `more` says whether another claim might find more at once.
CREATE OR REPLACE FUNCTION outbox.claim(
    gate outbox.gates, ordered boolean, token bigint, wanted int, bytes bigint, takes_a_suspect boolean,
    untried_only boolean DEFAULT false, due_after timestamptz DEFAULT '-infinity', from_seq bigint DEFAULT 0,
    OUT claims outbox.claimed[], OUT more boolean, OUT has_suspects boolean
) LANGUAGE plpgsql AS $$
DECLARE
    -- The due rows may start with very many of one key, all but the first of which must become held. That
    -- must neither keep the gate for long nor keep other keys waiting. So each scan is wider than the last,
    -- up to this many rows, and a last one looks at the rows that became due most recently.
    widest CONSTANT int := 4000;
    target   int := gate.destination;
    -- No event with a higher number has ever been claimed.
    frontier bigint := gate.claimed_up_to;
    moment   timestamptz := clock_timestamp();
    scan     int := wanted;
    is_last  boolean := false;
    scanned  int;
    lost     tid[];
    behind   tid[];
    suspect  tid;
    free     tid[];
    sizes    int[];
    offered  bigint;
    newest   bigint;
BEGIN
    LOOP
        SELECT count(*), array_agg(ctid) FILTER (WHERE lease_token IS NOT NULL), array_agg(ctid) FILTER (WHERE blocker < event_seq),
               min(ctid) FILTER (WHERE blocker IS NULL AND is_suspect), array_agg(ctid) FILTER (WHERE blocker IS NULL AND NOT is_suspect),
               array_agg(payload_bytes) FILTER (WHERE blocker IS NULL AND NOT is_suspect), sum(payload_bytes) FILTER (WHERE blocker IS NULL)
        INTO scanned, lost, behind, suspect, free, sizes, offered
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
            FROM (SELECT q.ctid, q.event_seq, q.key_hash, q.payload_bytes, q.lease_token, outbox.is_suspect(q.losses)
                  FROM outbox.queue q
                  WHERE q.destination = target AND q.state = 'pending'
                    AND q.due_at > due_after AND q.due_at <= moment AND q.event_seq + 0 >= from_seq
                    AND (q.lease_until IS NULL OR q.lease_until <= moment) AND (NOT untried_only OR outbox.is_untried(q, gate))
                  ORDER BY q.due_at LIMIT scan FOR UPDATE SKIP LOCKED) c
            OFFSET 0) judged;

        -- A row that still has a token was never given back. Recording that changes it, so the scan is made again.
        IF lost IS NOT NULL THEN
            PERFORM outbox.record_losses(target, lost);
            CONTINUE;
        END IF;
        IF behind IS NOT NULL THEN
            UPDATE outbox.queue SET state = 'held', resend = false WHERE ctid = ANY (behind);
        END IF;

        IF offered > bytes THEN
            free := ARRAY(SELECT id FROM (SELECT id, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before
                                          FROM unnest(free, sizes) f(id, size)) f WHERE before < bytes);
        END IF;
        has_suspects := has_suspects OR suspect IS NOT NULL;
        IF takes_a_suspect AND suspect IS NOT NULL THEN
            free := suspect || free;
            takes_a_suspect := false;
        END IF;
        IF cardinality(free) > 0 THEN
            WITH leased AS (
                UPDATE outbox.queue q SET lease_token = token, lease_until = moment + interval '10 s', resend = false
                WHERE ctid = ANY (free[:wanted])
                RETURNING q.event_seq, q.payload_bytes,
                          (q.event_seq, q.attempt_count, q.tries, q.throttles, q.last_status, outbox.is_suspect(q.losses))::outbox.claimed AS claim
            )
            SELECT claims || array_agg(leased.claim), wanted - count(*), bytes - sum(payload_bytes), max(event_seq)
            INTO claims, wanted, bytes, newest FROM leased;

            IF ordered AND newest > frontier THEN
                -- Set well ahead, so that few claims have to move it.
                frontier := newest + 1000;
                UPDATE outbox.gates SET claimed_up_to = frontier WHERE destination = target;
            END IF;
        END IF;

        more := wanted = 0 OR bytes <= 0 OR is_last;
        EXIT WHEN more OR scanned < scan;
        IF scan = widest THEN
            is_last := true;
            due_after := coalesce((SELECT due_at FROM outbox.queue WHERE destination = target AND state = 'pending' AND due_at <= moment
                                   ORDER BY due_at DESC OFFSET widest LIMIT 1), due_after);
        END IF;
        scan := least(scan * 8, widest);
    END LOOP;
END $$;
