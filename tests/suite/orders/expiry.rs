//! Reservations that run out.

use std::time::Duration;

use chrono::{DateTime, Utc};
use outboxd_tests::{App, Value, eventually, json, merged, order_of, text};

const SHORT_TTL: [(&str, &str); 1] = [("OUTBOXD_RESERVATION_TTL", "300ms")];

async fn reserve(app: &App, sku: &str) -> Value {
    app.storefront.place(&[(sku, 1)]).fresh_key().await.expect(201)
}

async fn wait_for_expiry(app: &App, order: &Value) {
    let expired = async || app.backend.read(order).await.expect(200)["cancelled_by"] == "expiry";
    eventually("the order expires", expired).await;
}

fn time(order: &Value, member: &str) -> DateTime<Utc> {
    text(&order[member]).parse().unwrap()
}

#[tokio::test]
async fn an_unconfirmed_storefront_order_expires_and_a_late_payment_is_told_to_refund() {
    let app = App::with_mugs(&SHORT_TTL).await;
    let (paid, extended) = (reserve(&app, "mug").await, reserve(&app, "mug").await);
    app.backend.step(&paid, "confirm", json!({})).await.expect(200);
    app.backend
        .step(&extended, "extend", json!({"expires_at": "2999-01-01T00:00:00Z"}))
        .await
        .expect(200);
    let from_the_backend = app.order(&[("mug", 1)]).await;
    let abandoned = reserve(&app, "mug").await;
    let _workers = (app.worker().await, app.worker().await);

    wait_for_expiry(&app, &abandoned).await;

    for step in ["confirm", "extend"] {
        app.backend.step(&abandoned, step, json!({})).await.problem(409, "order_expired");
    }
    assert_eq!(app.db.events_of(&abandoned).await, ["order.created", "order.cancelled"]);
    for (order, status) in
        [(paid, "confirmed"), (extended, "reserved"), (from_the_backend, "reserved")]
    {
        assert_eq!(app.backend.read(&order).await.expect(200)["status"], status);
    }
    assert_eq!(app.db.stock("mug").await, (10, 3));
    app.verify().await;
}

#[tokio::test]
async fn a_reservation_lasts_an_hour_and_extending_gives_it_another_from_now() {
    let app = App::with_mugs(&[]).await;
    let hour = Duration::from_secs(3600);
    let order = reserve(&app, "mug").await;
    assert_eq!(time(&order, "expires_at"), time(&order, "created_at") + hour);

    let extended = app.backend.step(&order, "extend", json!({})).await.expect(200);

    assert_eq!(time(&extended, "expires_at"), time(&extended, "updated_at") + hour);
    assert!(time(&extended, "expires_at") > time(&order, "expires_at"));
    app.verify().await;
}

#[tokio::test]
async fn a_backend_may_say_when_its_order_expires() {
    let app = App::with_mugs(&[]).await;
    let soon = Utc::now() + Duration::from_secs(2);
    let request = merged(order_of(&[("mug", 4)]), json!({"expires_at": soon}));
    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);
    let _worker = app.worker().await;

    wait_for_expiry(&app, &order).await;

    assert!(
        time(&app.backend.read(&order).await.json(), "updated_at") >= time(&order, "expires_at")
    );
    assert_eq!(app.db.stock("mug").await, (10, 0));
}

#[tokio::test]
async fn a_locked_product_delays_only_its_own_expiries() {
    let app = App::with_mugs(&SHORT_TTL).await;
    app.product("cap", 500, 10).await;
    let (cap, mug) = (reserve(&app, "cap").await, reserve(&app, "mug").await);
    let lock = app.db.lock_product("cap").await;
    let _worker = app.worker().await;

    wait_for_expiry(&app, &mug).await;
    drop(lock);
    wait_for_expiry(&app, &cap).await;
}

#[tokio::test]
async fn a_payment_that_comes_while_expiry_is_committing_loses() {
    let app = App::with_mugs(&SHORT_TTL).await;
    let order = reserve(&app, "mug").await;
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let _worker = app.worker().await;
    app.db.wait_for_blocked(1).await;

    let payment = app.backend.step(&order, "confirm", json!({})).spawn();
    assert_eq!(app.backend.read(&order).await.expect(200)["status"], "reserved");
    drop(suspension);

    payment.await.unwrap().unwrap().problem(409, "order_expired");
    assert_eq!(app.db.events_of(&order).await, ["order.created", "order.cancelled"]);
    assert_eq!(app.db.stock("mug").await, (10, 0));
}

#[tokio::test]
async fn an_expiry_that_comes_while_a_payment_is_committing_loses() {
    let app = App::with_mugs(&SHORT_TTL).await;
    let (order, later) = (reserve(&app, "mug").await, reserve(&app, "mug").await);
    let wait = "IF NEW.type = 'order.confirmed' THEN PERFORM pg_advisory_xact_lock(1); END IF";
    app.db.intercept("INSERT ON outbox.events", wait).await;
    let suspension = app.db.hold("SELECT pg_advisory_xact_lock(1)").await;
    let payment = app.backend.step(&order, "confirm", json!({})).spawn();
    app.db.wait_for_blocked(1).await;

    let _worker = app.worker().await;
    wait_for_expiry(&app, &later).await;
    drop(suspension);

    payment.await.unwrap().unwrap().expect(200);
    assert_eq!(app.db.events_of(&order).await, ["order.created", "order.confirmed"]);
    assert_eq!(app.db.stock("mug").await, (10, 1));
}

#[tokio::test]
async fn an_overdue_order_that_cannot_expire_is_named_and_holds_up_no_other() {
    let app = App::with_mugs(&SHORT_TTL).await;
    app.product("cap", 500, 10).await;
    let mut orders = Vec::new();
    for sku in ["mug", "mug", "cap", "mug", "mug"] {
        orders.push(reserve(&app, sku).await);
    }
    let (unreadable, without_product) = (text(&orders[0]["id"]), text(&orders[2]["id"]));
    let damage = format!(
        "UPDATE outbox_shop.orders SET document = '{{}}' WHERE id = '{unreadable}';
         DELETE FROM outbox_shop.products WHERE sku = 'cap'"
    );
    app.db.execute(&damage).await;
    let worker = app.worker().await;

    for good in [1, 3, 4] {
        wait_for_expiry(&app, &orders[good]).await;
    }

    assert_eq!(app.db.stock("mug").await, (10, 1));
    let logged = worker.logged("cannot expire").await.to_string();
    assert!(logged.contains(unreadable) || logged.contains(without_product), "{logged}");
}
