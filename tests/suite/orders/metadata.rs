//! The shop's word and the customer's are kept apart, so that a refund can rely on the first.

use outboxd_tests::{App, Value, json, merged, order_of, text};

async fn from_the_storefront(app: &App, fields: Value) -> Value {
    let request = merged(order_of(&[("mug", 1)]), fields);
    app.storefront.post("/v1/orders", request).fresh_key().await.expect(201)
}

#[tokio::test]
async fn nothing_that_the_public_sends_passes_for_a_payment() {
    let app = App::with_mugs(&[]).await;
    let order = from_the_storefront(&app, json!({"metadata": {"payment": "another's"}})).await;
    let customer = app.anonymous.with_token(text(&order["token"]));

    customer.step(&order, "cancel", json!({"metadata": {"paid": true}})).await.expect(200);

    let event: Value =
        app.db.value("SELECT data FROM outbox.events WHERE type = 'order.cancelled'").await;
    assert_eq!(event, app.backend.read(&order).await.expect(200));
    assert_eq!(event["metadata"], json!({}));
    assert_eq!(event["customer_metadata"], json!({"payment": "another's", "paid": true}));
    assert_eq!(event.get("confirmed_at"), Some(&Value::Null));
    app.verify().await;
}

#[tokio::test]
async fn a_backend_can_pass_on_what_a_customer_sent_without_vouching_for_it() {
    let app = App::with_mugs(&[]).await;
    let both = json!({"metadata": {"cart": 7}, "customer_metadata": {"gift": true}});

    let request = merged(order_of(&[("mug", 1)]), both.clone());
    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);

    assert_eq!(merged(order.clone(), both), order);
    let confirmed = app.backend.step(&order, "confirm", json!({"metadata": {"paid": true}})).await;
    assert_eq!(confirmed.expect(200)["metadata"], json!({"cart": 7, "paid": true}));
}

#[tokio::test]
async fn an_order_keeps_the_times_of_its_confirmation_and_its_fulfilment() {
    let app = App::with_mugs(&[]).await;
    for last_step in ["cancel", "fulfill"] {
        let order = from_the_storefront(&app, json!({"metadata": {"payment": "forged"}})).await;
        let confirmed = app.backend.step(&order, "confirm", json!({})).await.expect(200);
        app.backend.step(&order, "confirm", json!({})).await.expect(200);

        app.backend.step(&order, last_step, json!({})).await.expect(200);

        let order = app.backend.read(&order).await.expect(200);
        assert_eq!(order["confirmed_at"], confirmed["updated_at"]);
        let fulfilled_at = if last_step == "fulfill" { &order["updated_at"] } else { &Value::Null };
        assert_eq!((&order["fulfilled_at"], &order["metadata"]), (fulfilled_at, &json!({})));
    }
}
