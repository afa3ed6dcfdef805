-- Each order has moved exactly the stock that its lines and status call for.
WITH expected AS (
    SELECT o.id AS order_id, line ->> 'sku' AS sku, sum((line ->> 'quantity')::bigint) AS units, min(o.status) AS status
    -- PostgreSQL cannot take JSON apart if any string in it, such as one in the metadata, holds a NUL.
    FROM outbox_shop.orders o, json_array_elements(replace(o.document::text, '\u0000', '\u0001')::json -> 'lines') line
    GROUP BY 1, 2
), moved AS (
    SELECT l.order_id, p.sku, sum(l.on_hand_delta) AS on_hand, sum(l.reserved_delta) AS reserved,
           sum(greatest(l.reserved_delta, 0)) AS ever_reserved
    FROM outbox_shop.ledger l LEFT JOIN outbox_shop.products p ON p.id = l.product
    WHERE l.order_id IS NOT NULL GROUP BY 1, 2
)
SELECT format('order %s is %s with %s of %s, but the ledger moved on_hand by %s and reserved by %s',
              order_id, coalesce(status::text, 'missing'), coalesce(units, 0), sku, coalesce(on_hand, 0), coalesce(reserved, 0))
FROM expected FULL JOIN moved USING (order_id, sku)
WHERE (ever_reserved, on_hand, reserved) IS DISTINCT FROM
      (units, CASE status WHEN 'fulfilled' THEN -units ELSE 0 END, CASE WHEN status IN ('reserved', 'confirmed') THEN units ELSE 0 END)
LIMIT $1
