-- Orders of 0.1.0 have no `confirmed_at` or `customer_metadata`. This column keeps what their events still tell of
-- the two, until the order's next step. The document stays as it is, because it must equal the order's last event.
ALTER TABLE outbox_shop.orders ADD COLUMN recovered json;

WITH own_events AS (
    -- Programs may publish under an order's key too, so its own events are known by their data.
    SELECT DISTINCT ON (key, type) key, type, data::text FROM outbox.events
    WHERE type IN ('order.created', 'order.confirmed') AND starts_with(data::text, '{"id":"' || key || '","status":"')
      AND strpos(data::text, '"cancelled_by":') > 0
    ORDER BY key, type, seq
), versions AS (
    SELECT o.id, confirmed.data AS confirmed,
           CASE WHEN starts_with(o.document::text, '{"id":"' || o.id || '","status":"reserved","version":1,')
                THEN o.document::text ELSE created.data END AS placed
    FROM outbox_shop.orders o
    LEFT JOIN own_events created ON created.key = o.id::text COLLATE "C" AND created.type = 'order.created'
    LEFT JOIN own_events confirmed ON confirmed.key = o.id::text COLLATE "C" AND confirmed.type = 'order.confirmed'
), facts AS MATERIALIZED (
    -- A document ends in its times. Counting quotes from the end, 2 is `updated_at`, 6 `created_at` and 14 `expires_at`.
    SELECT id, CASE WHEN split_part(confirmed, '"', -2) LIKE '____-__-__T%Z' THEN split_part(confirmed, '"', -2) END AS confirmed_at,
           -- Who placed an order was not stored. But a storefront's expires whole seconds after the microsecond at
           -- which it was placed, and a backend, which names a time of its own, cannot know that microsecond.
           CASE WHEN substr(split_part(placed, '"', -14), 20) = nullif(substr(split_part(placed, '"', -6), 20), '') THEN
               -- PostgreSQL cannot take JSON apart that holds \u0000, so \u is disguised meanwhile.
               replace(replace((replace(replace(placed, '~', '~0'), '\u', '\/~1')::json -> 'metadata')::text, '\/~1', '\u'), '~0', '~')
           END AS customer_metadata
    FROM versions
)
UPDATE outbox_shop.orders o
SET recovered = json_build_object('confirmed_at', confirmed_at, 'customer_metadata', customer_metadata::json)
FROM facts WHERE facts.id = o.id AND (confirmed_at IS NOT NULL OR customer_metadata <> '{}');
