-- Up to `most` rows that can be claimed ahead of their turn: each is due, and the first of its key. Their keys are
-- those of the rows just before `up_to`. With `untried_at`, only what a probe of that gate would call untried.
CREATE OR REPLACE FUNCTION outbox.firsts_near(c outbox.claiming, up_to bigint, most int, untried_at outbox.gates DEFAULT NULL)
RETURNS tid[] LANGUAGE plpgsql AS $$
DECLARE
    firsts tid[];
BEGIN
    firsts := ARRAY(
        SELECT first.ctid
        FROM (SELECT CASE WHEN c.ordered THEN (SELECT seq FROM outbox.first_of_key(q, (c.mark).after)) ELSE (q).event_seq END AS seq
              FROM (SELECT DISTINCT ON (alike) q
                    FROM (SELECT q, coalesce(CASE WHEN c.ordered THEN key_hash END, event_seq) AS alike FROM outbox.queue q
                          WHERE destination = c.destination AND event_seq <= least(up_to, (c.mark).head) ORDER BY event_seq DESC LIMIT 2000) near
                    WHERE (q).state = 'pending' ORDER BY alike, (q).event_seq) one_of_each
              ORDER BY (q).event_seq DESC OFFSET 0) chosen,
        LATERAL (SELECT ctid FROM outbox.queue q
                 WHERE destination = c.destination AND event_seq = chosen.seq AND state = 'pending' AND line <> 'suspect'
                   AND due_at <= clock_timestamp() AND event_seq <> ALL (c.own_seqs || c.other_seqs)
                   AND (untried_at.destination IS NULL OR outbox.is_untried(q, untried_at)) OFFSET 0) first
        LIMIT most);
    RETURN CASE WHEN (outbox.catch_up(c.mark)).after = (c.mark).after THEN firsts ELSE '{}' END;
END $$;
