-- Each destination that an event was published to has exactly one delivery of it, and there are no others.
SELECT format('delivery dlv_%s_%s %s', event_seq, destination, CASE
           WHEN id IS NULL THEN 'has no event'
           WHEN copies IS NULL THEN format('of event %s is missing', id)
           ELSE format('of event %s is both queued and finished', id) END)
FROM (SELECT id, seq AS event_seq, unnest(destinations) AS destination FROM outbox.events) expected
FULL JOIN (SELECT event_seq, destination, count(*) AS copies FROM outbox.deliveries GROUP BY 1, 2) stored
    USING (event_seq, destination)
WHERE id IS NULL OR copies IS DISTINCT FROM 1
LIMIT $1
