-- Moves the start of each line up to its first row that is not leased, and notes when that row is due.
CREATE OR REPLACE FUNCTION outbox.advance(INOUT c outbox.claiming) LANGUAGE plpgsql AS $$
DECLARE
    moment    timestamptz := clock_timestamp();
    leased    bigint[] := c.own_seqs || c.other_seqs;
    first_new bigint;
BEGIN
    SELECT (SELECT event_seq FROM outbox.queue
            WHERE destination = c.destination AND event_seq > (c.mark).after AND event_seq <= (c.mark).head
              AND line = 'new' AND state = 'pending'
              AND event_seq NOT IN (SELECT seq FROM (SELECT unnest(leased)) l(seq) WHERE seq > (c.mark).after)
            ORDER BY event_seq LIMIT 1),
           array_agg(first_due), array_agg(least(first_due, moment))
    INTO first_new, c.first_due, c.due_from
    FROM (SELECT (SELECT due_at FROM outbox.queue
                  WHERE destination = c.destination AND line = timed.line AND line <> 'new' AND state = 'pending'
                    AND due_at >= least(timed.since, statement_timestamp()) AND event_seq NOT IN (SELECT unnest(leased))
                  ORDER BY due_at LIMIT 1) AS first_due
          FROM (SELECT unnest('{due,replay,suspect}'::outbox.line[]), unnest(c.due_from)) timed(line, since) OFFSET 0) firsts;
    c.mark.after := coalesce(first_new - 1, (c.mark).head);
    c.first_due[4] := CASE WHEN first_new IS NOT NULL THEN moment END;
END $$;
