//! Replaying and discarding all that match a filter.

use outboxd_tests::{App, Reply, json};

use super::support::*;

#[tokio::test]
async fn a_bulk_replay_takes_what_matches_and_a_dry_run_only_counts() {
    let hook = Hook::start(merged(attempts(1), json!({"breaker_threshold": null}))).await;
    let app = &hook.app;
    hook.receiver.always(Reply::status(500));
    publish_series(app, "wanted", 30, "NULL").await;
    publish_series(app, "other", 5, "NULL").await;
    let _worker = app.worker().await;
    app.wait_for_deliveries("state=failed", 35).await;
    hook.receiver.always(Reply::ok());
    let filter = json!({"state": "failed", "type": "wanted", "last_status": 500});

    assert_eq!(act_on_all(app, "replay", json!({"filter": filter, "dry_run": true})).await, 30);
    assert_eq!(app.db.count("outbox.queue WHERE state = 'failed'").await, 35);
    assert_eq!(act_on_all(app, "replay", json!({"filter": filter})).await, 30);

    app.wait_for_deliveries("state=delivered&type=wanted", 30).await;
    app.wait_for_deliveries("state=failed&type=other", 5).await;
    let entries = audit(app).await;
    assert_eq!((entries.len(), &entries[0]["action"]), (1, &json!("deliveries.replay")));
    assert_eq!(entries[0]["detail"], json!({"filter": filter, "count": 30}));
}

#[tokio::test]
async fn a_bulk_replay_of_delivered_events_sends_each_once_more_in_order() {
    let Hook { app, receiver, .. } = Hook::start(json!({})).await;
    // More than one batch.
    publish_series(&app, "thing.changed", 2200, "(n % 200)::text").await;
    let _worker = app.worker().await;
    drained(&app).await;

    assert_eq!(act_on_all(&app, "replay", json!({"filter": {"state": "delivered"}})).await, 2200);

    drained(&app).await;
    let requests = receiver.requests();
    assert_eq!(requests.len(), 4400);
    let once: Vec<_> = (7..=2200).step_by(200).collect();
    assert_eq!(accepted_numbers(&requests, "7"), once.repeat(2));
}

#[tokio::test]
async fn a_bulk_discard_of_held_events_sends_none_of_them() {
    let hook = Hook::start(attempts(1)).await;
    let app = &hook.app;
    hook.refuse("head");
    hook.publish("key", "head").await;
    publish_series(app, "thing.changed", 4500, "'key'").await;
    let _worker = app.worker().await;
    wait_for_rows(app, "outbox.queue WHERE state <> 'pending'", 4501).await;

    assert_eq!(act_on_all(app, "discard", json!({"filter": {"state": "held"}})).await, 4500);
    assert_eq!(act_on_all(app, "discard", json!({"filter": {"state": "failed"}})).await, 1);

    reaches(app, &hook.publish("key", "next").await, "delivered").await;
    assert_eq!(hook.labels(), "head next");
    assert_eq!(audit(app).await[1]["detail"]["count"], 4500);
    app.verify().await;
}

#[tokio::test]
async fn a_bulk_change_needs_a_state_that_it_can_take() {
    let app = App::start().await;
    for (action, filter) in [
        ("replay", json!({})),
        ("discard", json!({"key": "a"})),
        ("replay", json!({"state": "pending"})),
        ("discard", json!({"state": "delivered"})),
    ] {
        let path = format!("/v1/deliveries/{action}");
        app.operator.post(&path, json!({"filter": filter})).await.invalid("filter.state");
    }
}
