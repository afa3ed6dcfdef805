//! The breaker, pausing, and the notices that tell of them.

use std::time::Duration;

use outboxd_tests::{Receiver, Reply, Value, json, text};

use super::support::*;

/// A second destination, for the notices about the first.
async fn alerts(hook: &Hook) -> Receiver {
    let alerts = Receiver::start().await;
    hook.app.webhook(&alerts, json!({"event_types": ["outboxd.*"]})).await;
    alerts
}

async fn notices(alerts: &Receiver, count: usize) -> Vec<Value> {
    alerts.wait_for(count).await.iter().map(|request| request.json()).collect()
}

#[tokio::test]
async fn a_down_destination_gets_a_trickle_and_then_its_whole_backlog_in_order() {
    let settings =
        json!({"breaker_threshold": 5, "max_in_flight": 5, "event_types": ["*", "outboxd.*"]});
    let hook = Hook::start(merged(long_backoff(), settings)).await;
    let (app, alerts) = (&hook.app, alerts(&hook).await);
    hook.receiver.always(Reply::status(503));
    let _workers = [app.worker().await, app.worker().await];
    publish_series(app, "thing.changed", 1000, "(n % 100)::text").await;
    hook.wait_for_health("down").await;
    wait_for_rows(app, LEASED, 0).await;
    let stats = app.operator.get("/v1/stats").await.body;
    assert!(stats.contains("one attempt at a time"), "{stats}");

    let before = hook.receiver.count();
    let probe = hook.receiver.wait_for(before + 1).await.remove(before);
    hook.receiver.always(Reply::ok());
    drained(app).await;

    let requests = hook.receiver.requests();
    assert!(before < 30, "{before} attempts before it was down");
    assert!(requests[before + 1].at - probe.at > Duration::from_secs(1));
    assert!(requests[..before].iter().all(|earlier| earlier.id() != probe.id()), "untried first");
    for key in 0..100 {
        let expected: Vec<_> = (1..=1000).filter(|number| number % 100 == key).collect();
        assert_eq!(accepted_numbers(&requests, &key.to_string()), expected);
    }
    assert!(requests.iter().all(|request| request.event_type() == "thing.changed"));
    let told = notices(&alerts, 2).await;
    let types = json!(["outboxd.destination.down", "outboxd.destination.recovered"]);
    assert_eq!(outboxd_tests::pluck(&told, "type"), types);
    assert_eq!(told[0]["data"]["destination_id"], hook.destination["id"]);
    assert_eq!(told[0]["data"]["destination"], hook.destination["name"]);
}

#[tokio::test]
async fn retries_do_not_trip_the_breaker_and_null_turns_it_off() {
    for (threshold, events) in [(json!(3), 2), (json!(null), 30)] {
        let hook = Hook::start(merged(attempts(5), json!({"breaker_threshold": threshold}))).await;
        hook.receiver.always(Reply::status(400));
        publish_series(&hook.app, "thing.changed", events, "NULL").await;

        let _worker = hook.app.worker().await;

        hook.app.wait_for_deliveries("state=failed", events).await;
        assert_eq!(hook.app.db.count("outbox.events WHERE type LIKE '%.down'").await, 0);
    }
}

#[tokio::test]
async fn retry_now_resets_the_breaker_and_makes_every_waiting_retry_due() {
    let hook = Hook::start(merged(long_backoff(), json!({"breaker_threshold": 3}))).await;
    hook.receiver.always(Reply::status(500));
    publish_series(&hook.app, "thing.changed", 3, "NULL").await;
    let _worker = hook.app.worker().await;
    hook.wait_for_health("down").await;
    hook.receiver.always(Reply::ok());

    assert_eq!(hook.control("retry-now").await["health"], "healthy");

    drained(&hook.app).await;
    assert_eq!(hook.receiver.count(), 6);
}

#[tokio::test]
async fn a_paused_destination_collects_and_sends_when_resumed() {
    let hook = Hook::start(json!({})).await;
    let alerts = alerts(&hook).await;
    let _worker = hook.app.worker().await;

    assert_eq!(hook.control("pause").await["health"], "paused");
    hook.control("pause").await;
    let event = hook.publish("key", "one").await;
    hook.publish("key", "two").await;
    let notice = notices(&alerts, 1).await.remove(0);
    assert_eq!(reaches(&hook.app, &event, "pending").await["attempt_count"], 0);
    assert_eq!(hook.labels(), "");
    hook.control("resume").await;

    drained(&hook.app).await;
    assert_eq!((hook.labels().as_str(), alerts.count()), ("one two", 1));
    assert_eq!(notice["type"], "outboxd.destination.paused");
    let actions = outboxd_tests::pluck(&audit(&hook.app).await, "action");
    assert_eq!(actions, json!(["destination.resume", "destination.pause", "destination.pause"]));
}

#[tokio::test]
async fn a_410_pauses_the_destination_and_leaves_the_delivery_pending() {
    let hook = Hook::start(attempts(1)).await;
    let alerts = alerts(&hook).await;
    hook.receiver.next(Reply::status(410));
    let _worker = hook.app.worker().await;

    let event = hook.publish("key", "one").await;

    hook.wait_for_health("paused").await;
    assert_eq!(reaches(&hook.app, &event, "pending").await["last_status"], 410);
    assert!(text(&notices(&alerts, 1).await[0]["data"]["summary"]).contains("410"));
    hook.control("resume").await;
    let delivery = reaches(&hook.app, &event, "delivered").await;
    assert_eq!(of_attempts(&delivery, "status"), json!([410, 200]));
}

#[tokio::test]
async fn a_burst_of_failures_is_summed_up_and_failed_notices_raise_none() {
    let hook = Hook::start(merged(attempts(1), json!({"breaker_threshold": null}))).await;
    let (app, alerts, broken_alerts) = (&hook.app, alerts(&hook).await, Receiver::start().await);
    app.webhook(&broken_alerts, merged(attempts(1), json!({"event_types": ["outboxd.*"]}))).await;
    broken_alerts.always(Reply::status(500));
    hook.receiver.always(Reply::status(500));
    let _worker = app.worker().await;

    publish_series(app, "thing.changed", 200, "NULL").await;
    app.wait_for_deliveries("state=failed", 201).await;
    assert_eq!(app.db.count("outbox.events WHERE type LIKE 'outboxd.%'").await, 1);
    // As if the minute between two summaries had passed.
    app.db
        .execute("UPDATE outbox.gates SET next_report_at = now(); SELECT outbox.wake_workers(1)")
        .await;

    let told = notices(&alerts, 2).await;
    assert!(told.iter().all(|notice| notice["type"] == "outboxd.delivery.failed"));
    assert_eq!(told.iter().filter_map(|notice| notice["data"]["count"].as_i64()).sum::<i64>(), 200);
}

#[tokio::test]
async fn retry_after_is_honoured_ignored_or_capped() {
    let retry = json!({"retry": {"first_delay_ms": 100_000, "max_delay_ms": AN_HOUR_MS}});
    let Hook { app, receiver, .. } = Hook::start(retry).await;
    let date = (chrono::Utc::now() + chrono::Duration::minutes(20)).format("%a, %d %b %Y %T GMT");
    receiver
        .script(|request| Reply::status(429).header("Retry-After", text(&request.json()["data"])));
    let _worker = app.worker().await;

    for (header, seconds) in [
        ("600", 600..=630),
        (&*date.to_string(), 1150..=1230),
        ("soon", 80..=130),
        ("-5", 80..=130),
        ("1", 80..=130),
        ("18446744073709551615", 3600..=3630),
        ("99999999999999999999999", 3600..=3630),
    ] {
        let event = app.publish("thing.changed", None, json!(header)).await;
        let delivery = shown(&app, &format!("event={event}&last_status=429")).await;
        let time = |member| chrono::DateTime::parse_from_rfc3339(text(&delivery[member])).unwrap();
        let delay = (time("next_attempt_at") - time("last_attempt_at")).num_seconds();
        assert!(seconds.contains(&delay), "{header}: {delay} s");
    }
}
