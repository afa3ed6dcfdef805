-- Claims up to `share` rows from the start of one line. With `untried_at`, it takes only what a probe of that
-- gate would call untried.
--
-- A line may start with very many rows of one key, most of which must become held. That must neither keep the gate
-- for long nor keep other keys waiting. So each scan is wider than the last, up to a limit, and a last one looks
-- at the newest rows.
CREATE OR REPLACE FUNCTION outbox.claim_from(INOUT c outbox.claiming, source outbox.line, share int, untried_at outbox.gates)
LANGUAGE plpgsql AS $$
DECLARE
    widest CONSTANT int := 4000;
    -- What is left for the other lines.
    rest    int := c.wanted - share;
    first   int := cardinality(c.own_seqs) + 1;
    scan    int := share;
    scanned tid[];
    start   bigint;
    before  int;
BEGIN
    LOOP
        IF source = 'new' THEN
            scanned := ARRAY(
                SELECT ctid FROM outbox.queue
                WHERE destination = c.destination AND event_seq > (c.mark).after AND event_seq <= (c.mark).head
                  AND line = 'new' AND state = 'pending'
                  AND event_seq NOT IN (SELECT seq FROM (SELECT unnest(c.own_seqs || c.other_seqs)) l(seq) WHERE seq > (c.mark).after)
                ORDER BY event_seq LIMIT scan);
            start := (c.mark).after;
            c.mark := outbox.catch_up(c.mark);
            CONTINUE WHEN (c.mark).after < start;
        ELSE
            scanned := ARRAY(
                SELECT ctid FROM outbox.queue q
                WHERE destination = c.destination AND line = source AND line <> 'new' AND state = 'pending'
                  AND due_at BETWEEN c.due_from[array_position(enum_range(source), source)] AND (SELECT clock_timestamp())
                  AND event_seq NOT IN (SELECT unnest(c.own_seqs || c.other_seqs))
                  AND (untried_at.destination IS NULL OR outbox.is_untried(q, untried_at))
                ORDER BY due_at LIMIT scan);
        END IF;
        before := c.claimed;
        c := outbox.take(c, scanned, c.wanted - rest);
        IF source = 'new' AND c.claimed - before = cardinality(scanned) THEN
            -- All were taken, so the line's new start is known.
            c.mark.after := CASE WHEN cardinality(scanned) < scan THEN (c.mark).head ELSE c.own_seqs[cardinality(c.own_seqs)] END;
            c.first_due[4] := CASE WHEN (c.mark).after < (c.mark).head THEN c.first_due[4] END;
            IF c.wanted = rest OR (c.mark).after = (c.mark).head THEN
                RETURN;
            END IF;
        END IF;
        EXIT WHEN c.wanted = rest OR c.needed_bytes IS NOT NULL OR cardinality(scanned) < scan;

        c := outbox.advance(c);
        IF scan = widest THEN
            c := outbox.take(c, outbox.firsts_near(c, (c.mark).head, c.wanted - rest), c.wanted - rest);
            EXIT;
        END IF;
        scan := least(scan * 8, widest);
    END LOOP;

    -- A row that has waited may have held rows behind it. They make up its run, in equal parts.
    IF source IN ('due', 'replay') AND c.run > 1 AND c.wanted > rest AND cardinality(c.own_seqs) >= first THEN
        scan := least(c.run - 1, (c.wanted - rest - 1) / (cardinality(c.own_seqs) - first + 1) + 1);
        scanned := ARRAY(
            SELECT follower.ctid FROM (SELECT unnest(c.own_seqs[first:]), unnest(c.own_keys[first:])) leader(seq, key),
            LATERAL (SELECT ctid, line FROM outbox.queue WHERE key_hash = leader.key AND state = 'held' AND event_seq > leader.seq
                     ORDER BY event_seq LIMIT scan) follower
            WHERE follower.line <> 'suspect');
        c := outbox.take(c, scanned, c.wanted - rest);
    END IF;
    c := outbox.advance(c);
END $$;
