//! Receivers that ask us to slow down, or to come back later.

use std::time::{Duration, Instant};

use outboxd_tests::{Nginx, Reply, eventually_within, json};

use super::support::*;

fn too_many(retry_after: &str) -> Reply {
    Reply::status(429).header("Retry-After", retry_after)
}

#[tokio::test]
async fn a_receiver_that_takes_one_a_second_gets_that_and_is_never_down() {
    let hook = Hook::start(json!({"retry": {"max_attempts": 2}})).await;
    let app = &hook.app;
    let mut accepted_at: Option<Instant> = None;
    hook.receiver.script(move |request| {
        if accepted_at.is_some_and(|at| request.at - at < Duration::from_secs(1)) {
            return too_many("1");
        }
        accepted_at = Some(request.at);
        Reply::ok()
    });
    publish_series(app, "thing.changed", 40, "n::text").await;

    let _workers = [app.worker().await, app.worker().await];

    let all = async || app.db.count("outbox.history").await == 40;
    eventually_within(Duration::from_secs(60), "all arrive", all).await;
    assert_eq!(times_down(app).await, 0);
    assert!(hook.receiver.count() < 120, "{} requests", hook.receiver.count());
}

#[tokio::test]
async fn a_slowed_destination_speeds_up_again_by_itself() {
    let hook = Hook::start(json!({})).await;
    let app = &hook.app;
    hook.receiver.always(too_many("1"));
    publish_series(app, "thing.changed", 1000, "n::text").await;
    let _worker = app.worker().await;
    wait_for_rows(app, "outbox.gates WHERE slowed_to < 2", 1).await;
    assert!(hook.receiver.count() < 300, "{} requests", hook.receiver.count());
    assert!(app.db.outboxd(&["status"]).run().await.ok().contains("slowed to"));

    hook.receiver.always(Reply::ok());

    drained(app).await;
}

#[tokio::test]
async fn nginx_with_a_rate_limit_gets_everything_with_no_attempt_used_up() {
    let zone = "limit_req_zone $server_port zone=all:1m rate=50r/s;";
    let server = "limit_req zone=all burst=10 nodelay; limit_req_status 429; location / { try_files /none =204; }";
    let Some(nginx) = Nginx::start_with(zone, server, None).await else { return };
    let hook = Hook::start(json!({"url": nginx.url(), "retry": {"max_attempts": 1}})).await;
    publish_series(&hook.app, "thing.changed", 200, "n::text").await;

    let _worker = hook.app.worker().await;

    drained(&hook.app).await;
    let throttled = nginx.access_log().iter().filter(|line| line.contains("\" 429 ")).count();
    assert!((1..400).contains(&throttled), "{throttled} were throttled");
    assert_eq!(times_down(&hook.app).await, 0);
}

#[tokio::test]
async fn one_message_that_is_always_throttled_slows_nothing_and_never_fails() {
    let hook = Hook::start(attempts(2)).await;
    let app = &hook.app;
    hook.receiver.script(|request| {
        if request.event_type() == "odd" { Reply::status(429) } else { Reply::ok() }
    });
    let _worker = app.worker().await;
    app.publish("odd", Some("odd"), json!({})).await;
    hook.receiver.wait_for(10).await;

    publish_series(app, "thing.changed", 300, "n::text").await;

    wait_for_rows(app, "outbox.history", 300).await;
    assert_eq!(app.db.count("outbox.gates WHERE slowed_at IS NOT NULL").await, 0);
    assert_eq!(app.db.count("outbox.queue WHERE state = 'pending'").await, 1);
}

#[tokio::test]
async fn only_an_operator_overrules_retry_after() {
    let retry = json!({"first_delay_ms": AN_HOUR_MS, "max_delay_ms": 100});
    let hook = Hook::start(json!({"retry": retry, "breaker_threshold": 2})).await;
    let app = &hook.app;
    let _worker = app.worker().await;
    for reply in
        [too_many("600"), Reply::status(503).header("Retry-After", "600"), Reply::status(503)]
    {
        let sent = hook.receiver.count();
        hook.receiver.next(reply);
        app.publish("thing.changed", None, json!({})).await;
        hook.receiver.wait_for(sent + 1).await;
    }

    wait_for_rows(app, "outbox.events WHERE type = 'outboxd.destination.recovered'", 1).await;
    wait_for_rows(app, "outbox.gates WHERE backoff_cleared_at IS NULL", 1).await;

    assert_eq!(app.db.count("outbox.queue WHERE due_at > now() + interval '550 s'").await, 2);
    assert_eq!(hook.receiver.count(), 4);
    hook.control("retry-now").await;
    drained(app).await;
}
