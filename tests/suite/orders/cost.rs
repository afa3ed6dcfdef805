//! How much work the database does for an order, by its own counters.

use outboxd_tests::{App, json};

#[tokio::test]
async fn plans_made_while_the_shop_was_tiny_read_little_once_it_has_grown() {
    let app = App::start().await;
    app.product("mug", 1200, 100).await;
    // With exactly one order, the planner rates every index that holds its id alike.
    app.order(&[("mug", 1)]).await;
    app.order(&[("mug", 1)]).await;
    app.db
        .execute(
            "ALTER TABLE outbox_shop.products SET (autovacuum_enabled = off);
             ALTER TABLE outbox_shop.orders SET (autovacuum_enabled = off);
             ANALYZE",
        )
        .await;
    let buy = async |sku| {
        for _ in 0..5 {
            let order = app.order(&[(sku, 1)]).await;
            app.backend.step(&order, "confirm", json!({})).await.expect(200);
        }
    };
    buy("mug").await;

    app.db
        .execute(
            "INSERT INTO outbox_shop.products (sku, folded_sku, name, price, currency, on_hand)
             SELECT n, n, 'Cap', 500, 'USD', 100 FROM generate_series(1, 5000) n;
             INSERT INTO outbox_shop.orders (id, created_at, status, folded_email, token_hash, document)
             SELECT gen_random_uuid(), now(), 'fulfilled', '', '', '{}' FROM generate_series(1, 5000)",
        )
        .await;
    buy("5000").await;

    app.api.kill().await;
    app.db.wait_for_no_session("true").await;
    let wasteful = "SELECT relname::text, seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables
                    WHERE schemaname = 'outbox_shop' AND seq_tup_read + idx_tup_fetch > 1000";
    assert_eq!(app.db.rows::<(String, i64)>(wasteful).await, []);
}
