SELECT format('product %s has on_hand %s and reserved %s, but its ledger adds up to %s and %s',
              p.sku, p.on_hand, p.reserved, coalesce(l.on_hand, 0), coalesce(l.reserved, 0))
FROM outbox_shop.products p
LEFT JOIN (SELECT product, sum(on_hand_delta) AS on_hand, sum(reserved_delta) AS reserved
           FROM outbox_shop.ledger GROUP BY product) l ON l.product = p.id
WHERE p.on_hand <> coalesce(l.on_hand, 0) OR p.reserved <> coalesce(l.reserved, 0) OR p.reserved NOT BETWEEN 0 AND p.on_hand
LIMIT $1
