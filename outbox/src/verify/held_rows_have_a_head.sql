-- The first row of a key is never held, since nothing would ever wake it.
SELECT format('delivery dlv_%s_%s is held behind nothing', event_seq, destination)
FROM (SELECT DISTINCT ON (key_hash) event_seq, destination, state FROM outbox.queue ORDER BY key_hash, event_seq) first
WHERE state = 'held'
LIMIT $1
