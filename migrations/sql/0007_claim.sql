-- Leases up to `wanted` due rows, and about `bytes` of payload, for ten seconds. Rows that turn out to
-- be behind an earlier event of their key are parked, outside the index that this scans.
--
-- The caller holds the gate, so no other claim or record of this destination is running: parking cannot
-- race with waking, and the leases that this sees are all the leases there are.
CREATE FUNCTION outbox.claim(
    target int, ordered boolean, token bigint, wanted int, bytes bigint, untried_only boolean,
    OUT seqs bigint[], OUT attempt_counts int[], OUT tries smallint[], OUT more boolean
) LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    -- Parking a long run of one key must neither hold the gate for long nor keep other keys waiting. So
    -- the scan widens up to this, and then makes one last pass from the far end of the run.
    widest CONSTANT int := 4000;
    moment      timestamptz := clock_timestamp();
    scan        int := wanted;
    from_newest boolean := false;
    frontier    bigint := (SELECT claimed_up_to FROM outbox.gates WHERE destination = target);
    round       record;
BEGIN
    seqs := '{}'; attempt_counts := '{}'; tries := '{}';
    LOOP
        WITH oldest AS (
            SELECT ctid, event_seq, key_hash, payload_bytes FROM outbox.queue
            WHERE NOT from_newest AND destination = target AND state = 'pending' AND due_at <= moment
              AND (lease_until IS NULL OR lease_until <= moment) AND (tries = 0 OR NOT untried_only)
            ORDER BY due_at LIMIT scan FOR UPDATE SKIP LOCKED
        ), newest AS (
            SELECT ctid, event_seq, key_hash, payload_bytes FROM outbox.queue
            WHERE from_newest AND destination = target AND state = 'pending' AND due_at <= moment
              AND (lease_until IS NULL OR lease_until <= moment) AND (tries = 0 OR NOT untried_only)
            ORDER BY due_at DESC LIMIT scan FOR UPDATE SKIP LOCKED
        ), candidates AS MATERIALIZED (
            TABLE oldest UNION ALL TABLE newest
        ), judged AS MATERIALIZED (
            -- A blocker is an earlier row of the key, or a later one that is being sent because this
            -- one committed late or was replayed. Only the first kind will wake a parked row.
            -- Without the frontier, looking for the second kind would read the key's whole backlog.
            SELECT c.*, CASE WHEN ordered THEN (
                SELECT b.event_seq FROM outbox.queue b
                WHERE b.key_hash = c.key_hash AND b.state <> 'held' AND b.event_seq <= greatest(c.event_seq, frontier)
                  AND (b.event_seq < c.event_seq OR b.lease_until > moment)
                ORDER BY b.event_seq LIMIT 1) END AS blocker
            FROM candidates c
        ), parked AS (
            UPDATE outbox.queue SET state = 'held', lease_token = NULL, lease_until = NULL, resend = false
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM judged WHERE blocker < event_seq))
        ), leased AS (
            UPDATE outbox.queue SET lease_token = token, lease_until = moment + interval '10 s', resend = false
            WHERE ctid = ANY (ARRAY(
                SELECT ctid
                FROM (SELECT ctid, sum(payload_bytes) OVER (ROWS UNBOUNDED PRECEDING) - payload_bytes AS bytes_before
                      FROM judged WHERE blocker IS NULL LIMIT wanted) free
                WHERE bytes_before < bytes))
            RETURNING event_seq, attempt_count, tries, payload_bytes
        )
        SELECT array_agg(event_seq) AS seqs, array_agg(attempt_count) AS attempt_counts, array_agg(tries) AS tries,
               count(*) AS taken, coalesce(sum(payload_bytes), 0) AS bytes, max(event_seq) AS last,
               (SELECT count(*) FROM candidates) AS scanned
        INTO round FROM leased;

        IF ordered AND round.last > frontier THEN
            -- With room to spare, so that few claims write it.
            frontier := round.last + 1000;
            UPDATE outbox.gates SET claimed_up_to = frontier WHERE destination = target;
        END IF;

        seqs := seqs || round.seqs;
        attempt_counts := attempt_counts || round.attempt_counts;
        tries := tries || round.tries;
        wanted := wanted - round.taken;
        bytes := bytes - round.bytes;
        more := round.scanned = scan OR wanted = 0 OR bytes <= 0;
        EXIT WHEN NOT more OR wanted = 0 OR bytes <= 0 OR from_newest;
        from_newest := scan = widest;
        scan := least(scan * 8, widest);
    END LOOP;
END $$;
