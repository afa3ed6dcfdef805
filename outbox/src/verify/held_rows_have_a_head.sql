-- The first row of a key is never held unless it is leased, since nothing would ever wake it.
SELECT format('delivery dlv_%s_%s is held behind nothing', event_seq, destination)
FROM (SELECT DISTINCT ON (key_hash) event_seq, destination, state FROM outbox.queue ORDER BY key_hash, event_seq) first
WHERE state = 'held'
  AND NOT EXISTS (SELECT FROM outbox.leases l WHERE l.destination = first.destination AND event_seq = ANY (l.event_seqs))
LIMIT $1
