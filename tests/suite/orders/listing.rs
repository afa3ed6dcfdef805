//! Finding orders.

use outboxd_tests::{App, Value, at_once, json, merged, order_of, pluck, text};

#[tokio::test]
async fn orders_are_listed_newest_first_and_filtered_by_status_email_and_time() {
    let app = App::with_mugs(&[]).await;
    let mut orders = Vec::new();
    for email in ["ada@example.com", "Bob@Example.com", "ada@example.com"] {
        let request = merged(order_of(&[("mug", 1)]), json!({"customer": {"email": email}}));
        orders.push(app.backend.post("/v1/orders", request).fresh_key().await.expect(201));
        // Also a round trip, so that no two orders share a millisecond.
        assert_eq!(app.db.count("outbox_shop.orders").await, orders.len() as i64);
    }
    app.backend.step(&orders[0], "confirm", json!({})).await.expect(200);
    let middle = text(&orders[1]["created_at"]);

    for (filter, expected) in [
        ("", &[2, 1, 0][..]),
        ("status=reserved", &[2, 1]),
        ("status=cancelled", &[]),
        ("email=bob@example.com", &[1]),
        ("email=ADA@example.com&status=confirmed", &[0]),
        (&format!("since={middle}"), &[2, 1]),
        (&format!("until={middle}"), &[0]),
        ("since=1h", &[2, 1, 0]),
        ("until=2001-01-01", &[]),
    ] {
        let found = app.operator.list(&format!("/v1/orders?limit=1&{filter}")).await;
        let expected: Value = expected.iter().map(|index| orders[*index]["id"].clone()).collect();
        assert_eq!(pluck(&found, "id"), expected, "{filter}");
        assert!(found.iter().all(|order| order.get("token").is_none()));
    }
}

#[tokio::test]
async fn pages_neither_skip_nor_repeat_while_orders_arrive() {
    let app = App::start().await;
    app.product("mug", 1200, 200).await;
    let placed = at_once((0..130).map(|_| app.backend.place(&[("mug", 1)]).fresh_key())).await;
    let mut ids: Vec<_> =
        placed.iter().map(|order| text(&order.expect(201)["id"]).to_owned()).collect();
    ids.sort_by(|a, b| b.cmp(a));

    let first = app.backend.get("/v1/orders").await.expect(200);
    app.order(&[("mug", 1)]).await;
    let rest = format!("/v1/orders?limit=30&cursor={}", text(&first["next_cursor"]));
    let second = app.backend.get(&rest).await.expect(200);

    assert_eq!(pluck(first["data"].as_array().unwrap(), "id"), json!(ids[..100]));
    assert_eq!(pluck(second["data"].as_array().unwrap(), "id"), json!(ids[100..]));
    assert!(second["next_cursor"].is_null());
}

#[tokio::test]
async fn a_bad_filter_is_named() {
    let app = App::start().await;
    for query in
        ["status=lost", "email=ada", "since=yesterday", "until=%00", "cursor=42", "colour=red"]
    {
        let (field, _) = query.split_once('=').unwrap();
        app.backend.get(&format!("/v1/orders?{query}")).await.invalid(field);
    }
}
