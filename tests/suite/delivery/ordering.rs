//! Events of one key go one at a time, in order.

use std::time::Duration;

use outboxd_tests::{App, Gate, Process, Receiver, Reply, Value, json, text};
use sqlx::Executor;

use super::support::*;

/// `a1` has failed, `a2` and `a3` are held, and `b1` is delivered. Returns the deliveries of `a`.
async fn with_a_failed_head() -> (Hook, [Process; 2], Vec<Value>) {
    let hook = Hook::start(attempts(2)).await;
    hook.refuse("a1");
    let workers = [hook.app.worker().await, hook.app.worker().await];
    let mut deliveries = vec![];
    for (label, state) in [("a1", "failed"), ("a2", "held"), ("a3", "held"), ("b1", "delivered")] {
        deliveries.push(reaches(&hook.app, &hook.publish(&label[..1], label).await, state).await);
    }
    assert_eq!(hook.labels(), "a1 a1 b1");
    (hook, workers, deliveries)
}

#[tokio::test]
async fn a_failed_event_holds_back_its_key_alone_until_it_is_replayed() {
    let (hook, _workers, deliveries) = with_a_failed_head().await;
    assert_eq!(deliveries[2]["held_by"], deliveries[0]["id"]);
    hook.receiver.always(Reply::ok());

    act(&hook.app, "replay", &deliveries[0]).await.expect(200);

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "a1 a1 b1 a1 a2 a3");
}

#[tokio::test]
async fn discarding_the_failed_event_frees_its_key_and_discarding_a_held_one_does_not() {
    let (hook, _workers, deliveries) = with_a_failed_head().await;

    act(&hook.app, "discard", &deliveries[1]).await.expect(200);
    reaches(&hook.app, &hook.publish("b", "b2").await, "delivered").await;
    reaches(&hook.app, text(&deliveries[2]["event_id"]), "held").await;
    act(&hook.app, "discard", &deliveries[0]).await.expect(200);

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "a1 a1 b1 b2 a3");
    hook.app.verify().await;
}

#[tokio::test]
async fn an_orders_events_follow_its_transitions_through_a_failure() {
    let (app, receiver) = (App::with_mugs(&[]).await, Receiver::start().await);
    app.webhook(&receiver, attempts(1)).await;
    receiver.next(Reply::status(500));
    let order = app.order(&[("mug", 1)]).await;
    app.backend.step(&order, "confirm", json!({})).await.expect(200);
    let _worker = app.worker().await;

    act(&app, "replay", &shown(&app, "state=failed").await).await.expect(200);

    let types: Vec<_> = receiver.wait_for(3).await.iter().map(|r| r.event_type()).collect();
    assert_eq!(types, ["order.created", "order.created", "order.confirmed"]);
}

#[tokio::test]
async fn three_workers_keep_each_key_in_order_through_retries() {
    let Hook { app, receiver, .. } = Hook::start(attempts(100)).await;
    receiver.script(|request| Reply::status(if request.started % 7 == 0 { 500 } else { 200 }));
    let _workers = [app.worker().await, app.worker().await, app.worker().await];

    publish_series(&app, "thing.changed", 300, "(n % 10)::text").await;

    drained(&app).await;
    let requests = receiver.requests();
    assert!(requests.len() > 300);
    for key in 0..10 {
        let expected: Vec<_> = (1..=300).filter(|number| number % 10 == key).collect();
        assert_eq!(accepted_numbers(&requests, &key.to_string()), expected);
    }
}

#[tokio::test]
async fn events_go_side_by_side_without_a_key_or_on_an_unordered_destination() {
    for (ordered, key) in [(true, "NULL"), (false, "'same'")] {
        let Hook { app, receiver, .. } = Hook::start(json!({"ordered": ordered})).await;
        receiver.always(Reply::hang());
        publish_series(&app, "thing.changed", 5, key).await;

        let _worker = app.worker().await;

        assert!(receiver.wait_for(5).await.iter().all(|request| request.ended.is_none()));
    }
}

/// Holds back the answer to the next request. Returns once that has arrived.
async fn publish_and_hold(hook: &Hook, label: &str) -> Gate {
    let (gate, before) = (Gate::default(), hook.receiver.count());
    hook.receiver.next(Reply::ok().after(&gate));
    hook.publish("key", label).await;
    hook.receiver.wait_for(before + 1).await;
    gate
}

/// An event of another key is delivered, which shows that a claim has passed over the waiting ones.
async fn let_a_claim_pass(hook: &Hook) {
    reaches(&hook.app, &hook.publish("other", "-").await, "delivered").await;
}

#[tokio::test]
async fn an_event_that_commits_late_waits_for_the_one_in_flight_and_is_not_lost() {
    let hook = Hook::start(json!({})).await;
    let _workers = [hook.app.worker().await, hook.app.worker().await];
    let late = r#"SELECT outbox.publish('thing.changed', '"late"', 'key')"#;
    let mut transaction = hook.app.db.hold(late).await;
    let gate = publish_and_hold(&hook, "early").await;

    transaction.execute("COMMIT").await.unwrap();
    hook.publish("key", "last").await;
    let_a_claim_pass(&hook).await;
    gate.open();

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "early - late last");
}

#[tokio::test]
async fn replaying_a_delivered_event_resends_the_later_ones_and_the_one_in_flight() {
    let hook = Hook::start(json!({})).await;
    let _workers = [hook.app.worker().await, hook.app.worker().await];
    let mut delivered = vec![];
    for label in ["1", "2", "3"] {
        delivered.push(reaches(&hook.app, &hook.publish("key", label).await, "delivered").await);
    }
    let gate = publish_and_hold(&hook, "4").await;
    hook.receiver.always(Reply::ok().delay(Duration::from_millis(5)));

    act(&hook.app, "replay", &delivered[1]).await.expect(200);
    let_a_claim_pass(&hook).await;
    gate.open();

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "1 2 3 4 - 2 3 4");
    let again = reaches(&hook.app, text(&delivered[1]["event_id"]), "delivered").await;
    assert_eq!(of_attempts(&again, "number"), json!([1, 2]));
    hook.app.verify().await;
}
