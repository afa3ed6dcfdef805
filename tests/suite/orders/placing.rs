//! What a good order holds, and the refusals that come from the catalogue.

use outboxd_tests::{App, Receiver, Value, json, merged, order_of};

#[tokio::test]
async fn an_order_reserves_its_stock_and_its_signed_event_shows_it_without_the_token() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 550, 3).await;
    let receiver = Receiver::start().await;
    let destination = app.webhook(&receiver, json!({"event_types": ["order.*"]})).await;
    let _worker = app.worker().await;
    let extras = json!({"shipping_address": {"city": "Zürich"}, "metadata": {"cart": [1, null]}});
    let request = merged(order_of(&[("mug", 2), ("cap", 3)]), extras.clone());

    let mut order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);

    let expected = json!({
        "status": "reserved", "version": 1, "total": 4050, "currency": "USD", "expires_at": null,
        "customer": {"email": "ada@example.com", "name": "Ada"},
        "lines": [
            {"sku": "mug", "name": "Product mug", "quantity": 2, "unit_price": 1200, "total": 2400},
            {"sku": "cap", "name": "Product cap", "quantity": 3, "unit_price": 550, "total": 1650},
        ],
    });
    assert_eq!(merged(order.clone(), merged(expected, extras)), order);
    let mug = app.backend.get("/v1/products/mug").await.expect(200);
    assert_eq!([&mug["on_hand"], &mug["reserved"], &mug["available"]], [10, 2, 8]);

    assert!(order.as_object_mut().unwrap().remove("token").unwrap().is_string());
    assert_eq!(app.backend.read(&order).await.expect(200), order);
    let webhook = receiver.wait_for(1).await.remove(0);
    assert!(webhook.is_signed_with(destination["secret"].as_str().unwrap()));
    assert_eq!(webhook.event_type(), "order.created");
    assert_eq!((&webhook.json()["key"], &webhook.json()["data"]), (&order["id"], &order));
}

#[tokio::test]
async fn an_order_keeps_its_prices_when_the_catalogue_changes() {
    let app = App::with_mugs(&[]).await;
    let order = app.order(&[("mug", 2)]).await;
    app.product("mug", 9900, 0).await;

    let confirmed = app.backend.step(&order, "confirm", json!({})).await.expect(200);

    assert_eq!((&confirmed["total"], &confirmed["lines"]), (&json!(2400), &order["lines"]));
    assert_eq!(app.order(&[("mug", 1)]).await["total"], 9900);
}

#[tokio::test]
async fn charges_count_toward_the_total_that_is_expected() {
    let app = App::with_mugs(&[]).await;
    let charges =
        json!([{"label": "Shipping", "amount": 490}, {"label": "Coupon", "amount": -1000}]);
    let request =
        merged(order_of(&[("mug", 2)]), json!({"charges": charges, "expected_total": 1890}));

    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);

    assert_eq!((&order["total"], &order["charges"]), (&json!(1890), &charges));
}

#[tokio::test]
async fn what_the_catalogue_rules_out_is_refused_by_field_and_reserves_nothing() {
    let app = App::with_mugs(&[]).await;
    app.product("yacht", i64::MAX, 10).await;
    app.product("tea", 1, 10).await;
    let in_euros = json!({"name": "Tea", "price": 300, "currency": "EUR"});
    app.backend.put("/v1/products/tea", in_euros).await.expect(200);
    let mug_with = |extras: Value| merged(order_of(&[("mug", 1)]), extras);
    let charge = |amount: i64| mug_with(json!({"charges": [{"label": "x", "amount": amount}]}));

    for (request, code, field) in [
        (order_of(&[("mug", 1), ("ghost", 1)]), "unknown_product", "lines[1].sku"),
        (order_of(&[("mug", 11)]), "out_of_stock", "lines[0].quantity"),
        (order_of(&[("mug", 6), ("MUG", 5)]), "out_of_stock", "lines[1].quantity"),
        (order_of(&[("mug", 1), ("tea", 1)]), "mixed_currencies", "lines[1].sku"),
        (order_of(&[("yacht", 2)]), "total_out_of_range", "lines[0].quantity"),
        (order_of(&[("yacht", 1), ("mug", 1)]), "total_out_of_range", "lines"),
        (charge(i64::MAX), "total_out_of_range", "charges"),
        (charge(-1201), "total_out_of_range", "charges"),
        (mug_with(json!({"expected_total": 1199})), "price_changed", "expected_total"),
    ] {
        let refusal = app.backend.post("/v1/orders", request).fresh_key().await;
        assert_eq!(refusal.problem(409, code)["field"], field);
    }

    assert_eq!(app.db.orders_and_events().await, (0, 0));
    assert_eq!(app.db.count("outbox_shop.products WHERE reserved <> 0").await, 0);
    assert_eq!(app.order(&[("yacht", 1)]).await["total"], i64::MAX);
    app.order(&[("mug", 6), ("MUG", 4)]).await;
    app.verify().await;
}

#[tokio::test]
async fn a_nul_in_free_form_json_is_stored_and_delivered_intact() {
    let app = App::with_mugs(&[]).await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    let _worker = app.worker().await;
    let odd = json!({"a\0b": "c\0d", "literal": "\\u0000"});
    let request =
        merged(order_of(&[("mug", 1)]), json!({"metadata": odd, "shipping_address": odd}));

    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);
    app.backend.step(&order, "cancel", json!({})).await.expect(200);

    for webhook in receiver.wait_for(2).await {
        assert_eq!(webhook.json()["data"]["metadata"], odd);
    }
    assert_eq!(app.backend.list("/v1/orders").await[0]["shipping_address"], odd);
    app.verify().await;
}

#[tokio::test]
async fn no_log_line_holds_a_customer_or_a_token() {
    let app = App::with_mugs(&[]).await;
    let order = app.order(&[("mug", 1)]).await;
    app.backend.get("/v1/orders?email=ada@example.com").await.expect(200);
    app.db
        .execute("ALTER TABLE outbox_shop.orders ADD CONSTRAINT closed CHECK (false) NOT VALID")
        .await;
    app.backend.place(&[("mug", 1)]).fresh_key().await.expect(500);
    app.api.stop().await;

    let logs = app.api.logs();
    assert!(logs.contains("closed"), "the failure is logged: {logs}");
    for private in ["ada@", "ada%40", app.db.token("backend"), order["token"].as_str().unwrap()] {
        assert!(!logs.contains(private), "{private} is in {logs}");
    }
}
