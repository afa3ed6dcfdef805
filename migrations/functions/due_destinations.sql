-- The poll: which destinations of these kinds have work for a worker. It first resets the doorbell, so that the
-- publisher of an event which it does not see will send a NOTIFY.
CREATE OR REPLACE FUNCTION outbox.due_destinations(kinds text[]) RETURNS int[] LANGUAGE plpgsql SET enable_sort = off AS $$
BEGIN
    PERFORM setval('outbox.doorbell', 0) FROM outbox.doorbell WHERE last_value <> 0;
    RETURN ARRAY(
        -- Hops from one destination's first pending row to the next one's, so idle destinations cost nothing.
        WITH RECURSIVE waiting AS (
            SELECT 0 AS destination, NULL::timestamptz AS due_at, false AS is_misdated
            UNION ALL
            SELECT next.* FROM waiting w, LATERAL (
                SELECT q.destination, q.due_at, outbox.is_misdated(q, now()) FROM outbox.queue q
                WHERE q.destination > w.destination AND q.state = 'pending' ORDER BY q.destination, q.due_at LIMIT 1) next
        )
        SELECT w.destination FROM waiting w
        WHERE (w.due_at <= now() OR w.is_misdated)
          AND (SELECT d.kind = ANY (kinds) AND g.paused_at IS NULL AND outbox.next_slot(g, d.rate_per_second, now()) <= now() + interval '1 s'
               FROM outbox.gates g, outbox.destinations d WHERE g.destination = w.destination AND d.number = w.destination)
          AND (w.is_misdated OR (
               SELECT true FROM outbox.queue q
               WHERE q.destination = w.destination AND q.state = 'pending' AND q.due_at BETWEEN w.due_at AND now()
                 AND (q.lease_until IS NULL OR q.lease_until <= now())
               ORDER BY q.due_at LIMIT 1))
        UNION ALL
        SELECT destination FROM outbox.gates
        WHERE backoff_cleared_at IS NOT NULL OR (unreported_failures > 0 AND next_report_at NOT BETWEEN now() AND now() + interval '1 min')
        UNION ALL
        (SELECT destination FROM outbox.replays ORDER BY destination)
        UNION ALL
        SELECT d.number FROM outbox.destinations d
        WHERE d.deleted_at IS NOT NULL
          AND (SELECT true FROM outbox.queue q WHERE q.destination = d.number ORDER BY q.event_seq LIMIT 1));
END $$;
