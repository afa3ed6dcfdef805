-- The first `most` events that come after `afters` under `keys`: key by key, and oldest first within each.
-- `place` is the key's index in the arrays.
CREATE OR REPLACE FUNCTION outbox.later_events(keys text[], afters bigint[], most int)
RETURNS TABLE (place bigint, seq bigint) LANGUAGE sql STABLE AS $$
    SELECT k.place, later.seq
    FROM unnest(keys, afters) WITH ORDINALITY k(key, after, place),
         -- Given `e.key = k.key` and a table that is mostly of one key, the planner would walk the primary key.
         LATERAL (SELECT e.seq FROM outbox.events e WHERE (e.key, e.seq) > (k.key, k.after) AND e.key <= k.key
                  ORDER BY e.key, e.seq OFFSET 0) later
    LIMIT most
$$;
