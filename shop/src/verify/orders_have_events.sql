-- An order has one event for each version, and the last one shows it as it is. Programs may publish under
-- an order's key too, so its own events are known by their data.
WITH orders AS (
    SELECT id, status, created_at, md5(document::text) AS digest, fields.*
    FROM outbox_shop.orders,
         json_to_record(replace(document::text, '\u0000', '\u0001')::json) fields(version int, updated_at timestamptz)
), published AS (
    SELECT key, count(*) AS events, array_agg(md5(data::text)) AS digests FROM outbox.events
    WHERE starts_with(type, 'order.') AND starts_with(data::text, '{"id":"' || key || '","status":"')
      AND strpos(data::text, '"cancelled_by":') > 0
    GROUP BY key
)
SELECT CASE WHEN id IS NULL THEN format('order %s has events, but does not exist', key)
            ELSE format('order %s is %s at version %s, and its %s events do not show that', id, status, version, coalesce(events, 0)) END
FROM orders FULL JOIN published ON key = id::text COLLATE "C"
WHERE id IS NULL
   OR (created_at > now() - make_interval(secs => $2) AND coalesce(events, 0) < version)
   OR (updated_at > now() - make_interval(secs => $2) AND NOT coalesce(digest = ANY (digests), false))
LIMIT $1
