//! G1: whichever write fails, nothing of the request stays, and its key is still good.

use outboxd_tests::{App, Call, Receiver, at_once, json, order_of};

const RAISE: &str = "RAISE 'the disk is on fire'";
const SKIP: &str = "RETURN NULL";
const PRODUCT: &str = "UPDATE ON outbox_shop.products";
const LEDGER: &str = "INSERT ON outbox_shop.ledger";
const EVENT: &str = "INSERT ON outbox.events";
const DELIVERY: &str = "INSERT ON outbox.queue";
const ANSWER: &str = "INSERT ON outbox.idempotency_keys";

#[tokio::test]
async fn a_failed_event_leaves_no_order_and_the_same_key_then_succeeds() {
    let app = App::with_mugs(&[]).await;
    app.db.intercept(EVENT, RAISE).await;

    let failure = app.backend.place(&[("mug", 2)]).key("checkout").await;

    failure.problem(500, "internal");
    assert_eq!(app.db.orders_and_events().await, (0, 0));
    assert_eq!(app.db.stock("mug").await, (10, 0));
    assert!(!failure.body.contains("on fire"), "the cause is for the log only");
    app.api.logged("the disk is on fire").await;

    app.db.stop_intercepting().await;
    app.backend.place(&[("mug", 2)]).key("checkout").await.expect(201);
    assert_eq!(app.db.orders_and_events().await, (1, 1));
    assert_eq!(app.db.stock("mug").await, (10, 2));
}

/// Makes each write raise, then match no row, then fail the commit; then lets the request through.
async fn assert_all_or_nothing(app: &App, writes: &[&str], request: impl Fn() -> Call) {
    let before = app.db.contents().await;
    let assert_nothing = async |fault: &str| {
        let response = request().await;
        assert_eq!(response.status, 500, "{fault}: {}", response.body);
        assert_eq!(app.db.contents().await, before, "{fault}");
        app.db.stop_intercepting().await;
    };
    for write in writes {
        for fault in [RAISE, SKIP] {
            app.db.intercept(write, fault).await;
            assert_nothing(&format!("{fault} at {write}")).await;
        }
    }
    app.db.fail_commits_after(ANSWER).await;
    assert_nothing("COMMIT").await;

    let response = request().await;
    assert!(response.status < 300 && !response.is_replay(), "{response:?}");
    assert_ne!(app.db.contents().await, before);
    app.verify().await;
}

async fn shop_with_a_destination() -> App {
    let app = App::with_mugs(&[]).await;
    app.webhook(&Receiver::start().await, json!({})).await;
    app
}

#[tokio::test]
async fn an_order_is_placed_whole_or_not_at_all() {
    let app = shop_with_a_destination().await;
    let writes = [PRODUCT, LEDGER, "INSERT ON outbox_shop.orders", EVENT, DELIVERY, ANSWER];
    assert_all_or_nothing(&app, &writes, || app.backend.place(&[("mug", 2)]).key("k")).await;
}

#[tokio::test]
async fn each_later_step_is_taken_whole_or_not_at_all() {
    let app = shop_with_a_destination().await;
    let (paid, abandoned) = (app.order(&[("mug", 2)]).await, app.order(&[("mug", 3)]).await);
    let writes = ["UPDATE ON outbox_shop.orders", EVENT, DELIVERY, ANSWER, PRODUCT, LEDGER];
    let steps = [
        (&paid, "confirm", &writes[..4]),
        (&paid, "fulfill", &writes),
        (&abandoned, "cancel", &writes),
    ];
    for (order, step, writes) in steps {
        assert_all_or_nothing(&app, writes, || app.backend.step(order, step, json!({})).key(step))
            .await;
    }
    assert_eq!(app.db.stock("mug").await, (8, 0));
}

#[tokio::test]
async fn an_adjustment_and_an_event_are_written_whole_or_not_at_all() {
    let app = shop_with_a_destination().await;
    let breakage = json!({"delta": -1, "reason": "dropped"});
    let adjust = || app.backend.post("/v1/products/mug/adjustments", breakage.clone()).key("a");
    assert_all_or_nothing(&app, &[PRODUCT, LEDGER, ANSWER], adjust).await;
    let publish = || app.backend.post("/v1/events", json!({"type": "a.b", "data": 1})).key("e");
    assert_all_or_nothing(&app, &[EVENT, DELIVERY, ANSWER], publish).await;
}

#[tokio::test]
async fn a_reservation_that_misses_one_of_two_products_fails_the_order() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 500, 10).await;
    app.db.intercept(PRODUCT, "IF NEW.sku = 'cap' THEN RETURN NULL; END IF").await;
    let before = app.db.contents().await;

    app.backend.place(&[("mug", 1), ("cap", 1)]).fresh_key().await.problem(500, "internal");

    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn an_order_that_cannot_be_written_fails_no_other_in_its_batch() {
    let app = App::start().await;
    app.product("mug", 1200, 100).await;
    let trigger = "IF NEW.folded_email = 'cursed@example.com' THEN RAISE 'no'; END IF";
    app.db.intercept("INSERT ON outbox_shop.orders", trigger).await;
    let mut cursed = order_of(&[("mug", 1)]);
    cursed["customer"]["email"] = json!("cursed@example.com");
    let is_cursed = |buyer: usize| buyer % 10 == 5;

    let responses = at_once((0..40).map(|buyer| match is_cursed(buyer) {
        true => app.backend.post("/v1/orders", cursed.clone()).fresh_key(),
        false => app.backend.place(&[("mug", 1)]).fresh_key(),
    }));

    for (buyer, response) in responses.await.iter().enumerate() {
        response.expect(if is_cursed(buyer) { 500 } else { 201 });
    }
    assert_eq!(app.db.orders_and_events().await, (36, 36));
    app.verify().await;
}
