//! One destination's trouble or limits are its own.

use std::time::Duration;

use outboxd_tests::{App, Receiver, Reply, json};

use super::support::*;

#[tokio::test]
async fn a_healthy_destination_is_served_while_fifty_hang() {
    let healthy = Hook::start(json!({})).await;
    let (app, hanging) = (&healthy.app, Receiver::start().await);
    hanging.always(Reply::hang());
    for _ in 0..50 {
        app.webhook(&hanging, json!({"max_in_flight": 4, "timeout_ms": 300_000})).await;
    }
    let _worker = app.worker().await;
    publish_series(app, "thing.changed", 10, "NULL").await;
    hanging.wait_for(200).await;

    publish_series(app, "thing.changed", 100, "n::text").await;

    app.wait_for_deliveries("state=delivered", 110).await;
    assert_eq!((healthy.receiver.count(), hanging.count()), (110, 200));
    assert!(hanging.requests().iter().all(|request| request.ended.is_none()));
}

#[tokio::test]
async fn costly_templates_take_turns_with_other_destinations() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let body = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    let costly = json!({"event_types": ["costly"], "body": body, "max_in_flight": 200});
    app.webhook(&receiver, costly).await;
    app.webhook(&receiver, json!({"event_types": ["plain"]})).await;
    let _worker = app.worker().await;
    publish_series(&app, "costly", 200, "NULL").await;
    let unclaimed = "outbox.deliveries WHERE state = 'pending'";
    wait_for_rows(&app, unclaimed, 0).await;

    app.publish("plain", None, json!({})).await;

    shown(&app, "state=delivered").await;
    assert!(app.db.count("outbox.queue WHERE state = 'failed'").await < 150);
}

#[tokio::test]
async fn the_rate_limit_holds_across_workers() {
    let Hook { app, receiver, .. } = Hook::start(json!({"rate_per_second": 50})).await;
    let _workers = [app.worker().await, app.worker().await, app.worker().await];
    let published = std::time::Instant::now();

    publish_series(&app, "thing.changed", 100, "NULL").await;

    // A busy machine can only make a request later, and none may come before its slot.
    for (request, slot) in receiver.wait_for(100).await.iter().zip(0..) {
        assert!(request.at - published >= Duration::from_millis(20) * slot, "request {slot}");
    }
}

#[tokio::test]
async fn max_in_flight_is_reached_and_never_passed() {
    let Hook { app, receiver, .. } = Hook::start(json!({"max_in_flight": 3})).await;
    receiver.always(Reply::ok().delay(Duration::from_millis(20)));
    publish_series(&app, "thing.changed", 40, "NULL").await;

    let _worker = app.worker().await;
    drained(&app).await;

    let requests = receiver.requests();
    let open_at = |moment| {
        requests.iter().filter(|r| (r.started..r.ended.unwrap()).contains(&moment)).count()
    };
    assert_eq!(requests.iter().map(|request| open_at(request.started)).max(), Some(3));
}

#[tokio::test]
async fn large_payloads_to_hanging_destinations_stay_within_a_total_and_hold_up_no_other() {
    let healthy = Hook::start(json!({"event_types": ["wanted"]})).await;
    let (app, hanging) = (&healthy.app, Receiver::start().await);
    hanging.always(Reply::hang());
    for _ in 0..200 {
        app.webhook(
            &hanging,
            json!({"event_types": ["hangs"], "timeout_ms": 300_000, "body": "{}"}),
        )
        .await;
    }
    let of_1_mib = |event_type| {
        format!("SELECT outbox.publish('{event_type}', to_json(repeat('x', 1048574)))")
    };
    app.db.execute(&of_1_mib("hangs")).await;
    let _worker = app.worker().await;
    hanging.wait_for(70).await;

    app.db.execute(&of_1_mib("wanted")).await;

    wait_for_rows(app, "outbox.history", 1).await;
    assert!(app.db.count(LEASED).await <= 80);
}
