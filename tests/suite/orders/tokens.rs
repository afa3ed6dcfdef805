//! The token that lets a customer see and cancel one order.

use outboxd_tests::{App, Client, Value, at_once, json, text};

async fn customer(app: &App) -> (Client, Value) {
    let order = app.storefront.place(&[("mug", 1)]).fresh_key().await.expect(201);
    (app.anonymous.with_token(text(&order["token"])), order)
}

#[tokio::test]
async fn a_token_reads_its_order_and_cancels_it_while_it_is_reserved() {
    let app = App::with_mugs(&[]).await;
    let (ada, order) = customer(&app).await;
    assert_eq!(ada.read(&order).await.expect(200), app.backend.read(&order).await.expect(200));

    let cancelled = ada.step(&order, "cancel", json!({"reason": "too dear"})).await.expect(200);

    assert_eq!(cancelled["cancelled_by"], "customer");
    assert_eq!(app.db.stock("mug").await, (10, 0));
}

#[tokio::test]
async fn a_token_opens_no_other_order() {
    let app = App::with_mugs(&[]).await;
    let ((ada, own), (_, other)) = (customer(&app).await, customer(&app).await);
    let id = |order: &Value| text(&order["id"]).replace('-', "");
    let forged = app.anonymous.with_token(&text(&own["token"]).replace(&id(&own), &id(&other)));
    let before = app.db.contents().await;

    for (client, status) in [(&ada, 403), (&forged, 401)] {
        client.read(&other).await.expect(status);
        client.step(&other, "cancel", json!({})).await.expect(status);
    }

    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn a_token_cannot_cancel_a_paid_order() {
    let app = App::with_mugs(&[]).await;
    let (ada, order) = customer(&app).await;
    app.backend.step(&order, "confirm", json!({})).await.expect(200);

    ada.step(&order, "cancel", json!({})).await.problem(409, "invalid_transition");

    assert_eq!(ada.read(&order).await.expect(200)["status"], "confirmed");
}

#[tokio::test]
async fn of_a_payment_and_the_customers_cancel_at_once_exactly_one_wins() {
    let app = App::start().await;
    app.product("mug", 1200, 20).await;
    let second = app.second_api().await;
    for _ in 0..20 {
        let (ada, order) = customer(&app).await;
        let cancel = ada.at(&second.url()).step(&order, "cancel", json!({}));

        let race = at_once([app.backend.step(&order, "confirm", json!({})), cancel]).await;

        let winner = if race[0].status == 200 { "order.confirmed" } else { "order.cancelled" };
        assert!(matches!((race[0].status, race[1].status), (200, 409) | (409, 200)), "{race:?}");
        assert_eq!(app.db.events_of(&order).await, ["order.created", winner]);
    }
    app.verify().await;
}

#[tokio::test]
async fn of_a_tokens_requests_only_the_one_that_takes_effect_is_stored() {
    let app = App::with_mugs(&[]).await;
    let ((ada, unpaid), (bob, paid)) = (customer(&app).await, customer(&app).await);
    app.backend.step(&paid, "confirm", json!({})).await.expect(200);
    let cancel = || ada.step(&unpaid, "cancel", json!({}));
    let stored = app.db.count("outbox.idempotency_keys").await;
    let first = cancel().key("first").await;

    let repeats = at_once((0..20).map(|_| cancel().fresh_key())).await;
    let refused = at_once((0..20).map(|_| bob.step(&paid, "cancel", json!({})).fresh_key())).await;

    assert!(repeats.iter().all(|repeat| repeat.expect(200) == first.json()));
    assert!(refused.iter().all(|refusal| refusal.status == 409));
    assert!(cancel().key("first").await.is_replay());
    assert_eq!(app.db.count("outbox.idempotency_keys").await, stored + 1);
}
