//! Requests that are wrong whatever the database holds.

use outboxd_tests::{App, Value, json, merged, order_of};

#[tokio::test]
async fn a_bad_order_names_its_field_and_writes_nothing() {
    let app = App::with_mugs(&[]).await;
    let before = app.db.contents().await;
    let quantity = |quantity: Value| json!({"lines": [{"sku": "mug", "quantity": quantity}]});
    let sku =
        |sku: Value| json!({"lines": [{"sku": "mug", "quantity": 1}, {"sku": sku, "quantity": 1}]});
    let email = |email: &str| json!({"customer": {"email": email}});
    let name = |name: &str| json!({"customer": {"email": "ada@example.com", "name": name}});

    for (change, field) in [
        (quantity(json!(0)), "lines[0].quantity"),
        (quantity(json!(-1)), "lines[0].quantity"),
        (quantity(json!(1.5)), "lines[0].quantity"),
        (quantity(json!("1")), "lines[0].quantity"),
        (quantity(json!(null)), "lines[0].quantity"),
        (quantity(json!(u64::MAX)), "lines[0].quantity"),
        (sku(json!("")), "lines[1].sku"),
        (sku(json!(7)), "lines[1].sku"),
        (sku(json!("m\0ug")), "lines[1].sku"),
        (sku(json!("m".repeat(129))), "lines[1].sku"),
        (json!({"lines": []}), "lines"),
        (json!({"lines": "mug"}), "lines"),
        (json!({"lines": [{"sku": "mug"}]}), "lines[0].quantity"),
        (json!({"lines": vec![json!({"sku": "mug", "quantity": 1}); 1001]}), "lines"),
        (json!({"lines": [{"sku": "mug", "quantity": 1, "price": 1}]}), "lines[0].price"),
        (json!({"customer": null}), "customer"),
        (json!({"customer": {}}), "customer.email"),
        (email("ada"), "customer.email"),
        (email("ada@example.com\r\nBcc: eve@example.com"), "customer.email"),
        (email("ada@example.com, eve@example.com"), "customer.email"),
        (email(&format!("ada@{}com", "example.".repeat(32))), "customer.email"),
        (name("A\0da"), "customer.name"),
        (name(&"é".repeat(201)), "customer.name"),
        (json!({"metadata": [1]}), "metadata"),
        (json!({"metadata": {"note": "x".repeat(17 * 1024)}}), "metadata"),
        (json!({"shipping_address": "home"}), "shipping_address"),
        (json!({"expected_total": 12.5}), "expected_total"),
        (json!({"charges": [{"label": "", "amount": 1}]}), "charges[0].label"),
        (json!({"charges": [{"label": "Tax", "amount": 0.5}]}), "charges[0].amount"),
        (json!({"charges": vec![json!({"label": "Tax", "amount": 1}); 101]}), "charges"),
        (json!({"expires_at": "tomorrow"}), "expires_at"),
        (json!({"expires_at": "2999-01-01T00:00:00"}), "expires_at"),
        (json!({"expires_at": "2001-01-01T00:00:00Z"}), "expires_at"),
        (json!({"total": 1}), "total"),
    ] {
        let request = merged(order_of(&[("mug", 1)]), change);
        app.backend.post("/v1/orders", request).key("one key for all").await.invalid(field);
    }

    assert_eq!(app.db.contents().await, before);
    app.backend.place(&[("mug", 1)]).key("one key for all").await.expect(201);
}

#[tokio::test]
async fn an_order_at_every_limit_is_taken() {
    let app = App::start().await;
    let sku = "s".repeat(128);
    app.product(&sku, 1, 1000).await;
    let request = merged(
        order_of(&[(sku.as_str(), 1); 1000]),
        json!({
            "customer": {"email": "ada@example.com", "name": "é".repeat(200)},
            "charges": vec![json!({"label": "Tax", "amount": 1}); 100],
            "metadata": {"note": "x".repeat(16_000)},
        }),
    );

    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);

    assert_eq!(order["total"], 1100);
    app.verify().await;
}

#[tokio::test]
async fn a_bad_step_names_its_field_and_writes_nothing() {
    let app = App::with_mugs(&[]).await;
    let order = app.order(&[("mug", 1)]).await;
    let before = app.db.contents().await;

    for (step, body, field) in [
        ("confirm", json!({"expected_total": "1200"}), "expected_total"),
        ("confirm", json!({"reason": "paid"}), "reason"),
        ("fulfill", json!({"metadata": 1}), "metadata"),
        ("cancel", json!({"reason": "a\0b"}), "reason"),
        ("cancel", json!({"reason": "x".repeat(501)}), "reason"),
        ("extend", json!({"expires_at": "2001-01-01T00:00:00Z"}), "expires_at"),
    ] {
        app.backend.step(&order, step, body).fresh_key().await.invalid(field);
    }

    assert_eq!(app.db.contents().await, before);
}
