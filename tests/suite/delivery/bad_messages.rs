//! A receiver that refuses some messages is not down, and one that refuses all of them is.

use std::time::Duration;

use outboxd_tests::{Reply, eventually, eventually_within, json};

use super::support::*;

const SOON: Duration = Duration::from_secs(10);

#[tokio::test]
async fn good_messages_soon_get_past_hundreds_of_bad_ones() {
    let cases = [
        (400, &[("bad", 500), ("good", 100)][..]),
        (422, &[("bad", 400), ("good", 200), ("bad", 100)]),
        (500, &[("bad", 500), ("good", 100)]),
    ];
    for (status, runs) in cases {
        let hook = Hook::start(json!({})).await;
        let app = &hook.app;
        hook.receiver.script(move |request| {
            Reply::status(if request.event_type() == "bad" { status } else { 200 })
        });
        for (event_type, count) in runs {
            publish_series(app, event_type, *count, "gen_random_uuid()::text").await;
        }

        let _worker = app.worker().await;

        let all = async || app.db.count("outbox.history").await == runs[1].1 as i64;
        eventually_within(SOON, &format!("the good ones arrive past {status}"), all).await;
        assert_eq!(app.db.count("outbox.queue WHERE state = 'failed'").await, 0);
    }
}

#[tokio::test]
async fn a_url_that_refuses_everything_goes_down_and_its_backlog_keeps_its_attempts() {
    let hook =
        Hook::start(merged(attempts(1), json!({"max_in_flight": 5, "breaker_threshold": 5}))).await;
    let app = &hook.app;
    hook.receiver.always(Reply::status(400));
    publish_series(app, "thing.changed", 300, "n::text").await;
    let _worker = app.worker().await;
    hook.wait_for_health("down").await;

    hook.receiver.wait_for(40).await;

    let failed = app.db.count("outbox.queue WHERE state = 'failed'").await;
    assert!(failed <= 15, "{failed} have failed");
    assert_eq!(app.db.count("outbox.queue WHERE state = 'pending' AND tries > 0").await, 0);
    hook.receiver.always(Reply::ok());
    wait_for_rows(app, "outbox.history", 300 - failed).await;
}

#[tokio::test]
async fn an_outage_is_seen_when_only_a_few_keys_have_a_backlog() {
    for status in [503, 404, 400] {
        let retry = json!({"max_attempts": 1000, "first_delay_ms": 10, "max_delay_ms": 20});
        let hook = Hook::start(json!({"retry": retry})).await;
        hook.receiver.always(Reply::status(status));
        publish_series(&hook.app, "thing.changed", 100, "(n % 10)::text").await;
        let _worker = hook.app.worker().await;

        hook.wait_for_health("down").await;
        assert!(hook.receiver.count() < 300, "{status}");
        hook.receiver.always(Reply::ok());

        drained(&hook.app).await;
        let notices = "SELECT type FROM outbox.events WHERE type LIKE 'outboxd.%' ORDER BY seq";
        assert_eq!(
            hook.app.db.column::<String>(notices).await,
            ["outboxd.destination.down", "outboxd.destination.recovered"]
        );
    }
}

#[tokio::test]
async fn after_a_resume_the_one_event_that_gets_410_fails_alone() {
    let hook = Hook::start(json!({})).await;
    let app = &hook.app;
    hook.receiver
        .script(|request| Reply::status(if request.json()["data"] == 7 { 410 } else { 200 }));
    publish_series(app, "thing.changed", 500, "n::text").await;
    let _worker = app.worker().await;
    hook.wait_for_health("paused").await;

    hook.control("resume").await;

    assert_eq!(of_attempts(&shown(app, "state=failed").await, "status"), json!([410, 410]));
    eventually("the others arrive", async || app.db.count("outbox.history").await == 499).await;
    hook.wait_for_health("healthy").await;
}
