-- Shares a claim out among the lines that have due rows, so that none waits for another's backlog. Chance
-- decides which goes first, which is all that counts when one delivery is claimed at a time.
CREATE OR REPLACE FUNCTION outbox.claim(INOUT c outbox.claiming, takes_a_suspect boolean, untried_at outbox.gates DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := clock_timestamp();
    lines  outbox.line[] := array_remove(ARRAY[CASE WHEN c.first_due[1] <= moment THEN 'due' END,
                                               CASE WHEN c.first_due[2] <= moment THEN 'replay' END,
                                               CASE WHEN c.first_due[4] IS NOT NULL THEN 'new' END], NULL);
    turn   int := floor(random() * cardinality(lines));
BEGIN
    IF takes_a_suspect AND c.wanted > 0 AND c.first_due[3] <= moment THEN
        c := outbox.claim_from(c, 'suspect', 1, untried_at);
    END IF;
    FOR left_over IN REVERSE cardinality(lines)..1 LOOP
        EXIT WHEN c.wanted = 0;
        c := outbox.claim_from(c, lines[1 + (turn + left_over) % cardinality(lines)], (c.wanted + left_over - 1) / left_over, untried_at);
    END LOOP;
END $$;
