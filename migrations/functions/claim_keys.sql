-- Locks the keys that nobody else is working on, and only then reads the stored answers: the second
-- statement has a new snapshot, so it sees whatever the lock's last holder committed.
CREATE OR REPLACE FUNCTION outbox.claim_keys(keys uuid[])
RETURNS TABLE (locked boolean, fingerprint uuid, status smallint, body bytea) LANGUAGE plpgsql AS $$
DECLARE
    got boolean[] := ARRAY(SELECT pg_try_advisory_xact_lock(uuid_hash_extended(key, 0)) FROM unnest(keys) key);
BEGIN
    RETURN QUERY
    SELECT wanted.got, stored.fingerprint, stored.status, stored.body
    FROM unnest(keys, got) WITH ORDINALITY wanted(key, got, position)
    LEFT JOIN LATERAL (SELECT * FROM outbox.idempotency_keys k WHERE k.key = wanted.key LIMIT 1) stored ON true
    ORDER BY wanted.position;
END $$;
