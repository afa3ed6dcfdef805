//! Replaying delivered events, which the later events of their keys follow.

use outboxd_tests::{App, Value, json};

use super::support::*;

/// Two and a half of a replay's steps.
const LONG: usize = 5000;
const LAST_AUDITED: &str =
    "SELECT (detail ->> 'count')::bigint FROM outbox.audit ORDER BY id DESC LIMIT 1";

/// Leaves all that is queued as a worker would after sending it.
async fn deliver_all(app: &App) {
    app.db
        .execute(
            "WITH sent AS (DELETE FROM outbox.queue RETURNING *)
             INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, state, attempt_count,
                                         last_attempt_at, last_duration_ms, last_status)
             SELECT destination, event_seq, published_at, now(), 'delivered', 1, now(), 1, 200 FROM sent",
        )
        .await;
}

/// `dlv_1_1`, of the type `first`, and then the numbers up to `LONG` under the same key, all delivered.
async fn with_a_long_key() -> Hook {
    let hook = Hook::start(json!({})).await;
    hook.app.publish("first", Some("long"), json!(0)).await;
    publish_series(&hook.app, "later", LONG, "'long'").await;
    deliver_all(&hook.app).await;
    hook
}

async fn counted(app: &App, arguments: &str) -> Value {
    let line = format!("deliveries replay --dry-run --json {arguments}");
    app.db.outboxd(&line.split(' ').collect::<Vec<_>>()).run().await.json()["count"].take()
}

#[tokio::test]
async fn the_count_has_each_delivery_that_would_go_again_once() {
    let Hook { app, receiver, .. } = Hook::start(json!({"event_types": ["a", "b"]})).await;
    app.webhook(&receiver, json!({"ordered": false})).await;
    // More keys than one batch has, each with events in several batches.
    for event_type in ["b", "a", "unheard", "a", "b"] {
        publish_series(&app, event_type, 2100, "nullif(n, 1)::text").await;
    }
    deliver_all(&app).await;
    app.db.execute("UPDATE outbox.history SET state = 'discarded' WHERE event_seq = 10500").await;
    let filter = json!({"state": "delivered", "type": "a"});
    // Two `a` for each key and destination, and on the ordered one the last `b` too: but for one that has no
    // key, and one that was discarded.
    let expected = 2100 * 5 - 2;

    assert_eq!(
        act_on_all(&app, "replay", json!({"filter": filter, "dry_run": true})).await,
        expected
    );
    assert_eq!(counted(&app, "dlv_2_1 dlv_2102_1 dlv_2_1 dlv_1_1 dlv_2_2").await, 4 + 1 + 1);
    assert_eq!(act_on_all(&app, "replay", json!({"filter": filter})).await, expected);

    assert_eq!(app.db.count("outbox.queue").await, expected);
    assert_eq!(app.db.value::<i64>(LAST_AUDITED).await, expected);
    app.verify().await;
}

#[tokio::test]
async fn a_long_key_is_queued_in_steps_that_workers_finish_even_while_it_is_paused() {
    let hook = with_a_long_key().await;
    let (app, all) = (&hook.app, LONG as i64 + 1);
    hook.control("pause").await;
    assert_eq!(counted(app, "dlv_1_1").await, all);

    let replayed = act(app, "replay", &json!({"id": "dlv_1_1"})).await.expect(200);

    assert_eq!(replayed["state"], "pending");
    assert_eq!(app.db.value::<i64>(LAST_AUDITED).await, all);
    assert!(app.db.count("outbox.queue").await < all / 2);
    let _worker = app.worker().await;
    wait_for_rows(app, "outbox.queue", all).await;
    assert_eq!(app.db.count("outbox.queue WHERE state = 'pending'").await, 3);
    app.verify().await;
}

#[tokio::test]
async fn a_replay_whose_caller_is_killed_still_ends_on_the_newest() {
    let hook = with_a_long_key().await;
    let app = &hook.app;
    // Only the second step, which is the first to move a position that has already moved.
    let second_step = app.db.suspend("UPDATE ON outbox.replays").await;
    app.db
        .execute(
            "CREATE OR REPLACE TRIGGER intercept BEFORE UPDATE ON outbox.replays
             FOR EACH ROW WHEN (OLD.afters[1] > 0) EXECUTE FUNCTION public.intercept()",
        )
        .await;
    let line = ["deliveries", "replay", "--state", "delivered", "--type", "first", "--yes"];
    let caller = app.db.outboxd(&line).spawn();
    app.db.wait_for_blocked(1).await;
    caller.kill().await;
    drop(second_step);
    app.publish("later", Some("long"), json!(LONG + 1)).await;
    // So that few are left to send: the rest of the first step, and most of what has yet to come back.
    app.db
        .execute(
            "SELECT FROM outbox.gates FOR UPDATE;
             SELECT outbox.discard(1, ARRAY(SELECT generate_series(2, 2000)));
             UPDATE outbox.history SET state = 'discarded' WHERE event_seq % 1000 <> 1",
        )
        .await;

    let _worker = app.worker().await;

    wait_for_rows(app, "outbox.replays", 0).await;
    drained(app).await;
    let arrived = accepted_numbers(&hook.receiver.requests(), "long");
    assert_eq!(arrived, [0, 2000, 3000, 4000, 5000, 5001]);
    assert_eq!(app.db.value::<i64>(LAST_AUDITED).await, LONG as i64 + 1);
}

async fn clean_up_all_that_is_finished(app: &App) {
    app.db.execute("UPDATE outbox.jobs SET last_run_at = 'epoch'").await;
    app.worker_with(&[("OUTBOXD_HISTORY_RETENTION", "1ms")]).await.logged("cleaned up").await;
}

#[tokio::test]
async fn the_clean_up_leaves_the_events_that_a_replay_has_yet_to_reach() {
    let hook = with_a_long_key().await;
    let app = &hook.app;
    hook.control("pause").await;
    act(app, "replay", &json!({"id": "dlv_1_1"})).await.expect(200);
    let _gate = app.db.hold("SELECT FROM outbox.gates FOR NO KEY UPDATE").await;

    clean_up_all_that_is_finished(app).await;

    assert_eq!(app.db.count("outbox.events WHERE key = 'long'").await, LONG as i64 + 1);
}

#[tokio::test]
async fn a_replay_is_refused_once_the_clean_up_has_removed_a_later_event_of_its_key() {
    let Hook { app, receiver, .. } = Hook::start(json!({"event_types": ["order.*"]})).await;
    app.webhook(&receiver, json!({"event_types": ["order.created"], "ordered": false})).await;
    app.publish("order.created", Some("order"), json!({})).await;
    app.publish("order.created", None, json!({})).await;
    app.publish("order.cancelled", Some("order"), json!({})).await;
    app.publish("order.created", Some("newer"), json!({})).await;
    deliver_all(&app).await;
    // Another destination's failures would keep the same three.
    app.db
        .execute("UPDATE outbox.history SET finished_at = now() + interval '1 day' WHERE destination = 2")
        .await;
    clean_up_all_that_is_finished(&app).await;
    assert_eq!(app.db.count("outbox.events").await, 3);

    let refusal =
        act(&app, "replay", &json!({"id": "dlv_1_1"})).await.problem(409, "invalid_state");

    assert!(refusal["detail"].to_string().contains("clean-up"), "{refusal}");
    let dry_run = app.db.outboxd(&["deliveries", "replay", "dlv_1_1", "--dry-run"]).run().await;
    assert!(dry_run.failure().contains("clean-up"));
    for (event_type, dry_run) in [(None, true), (Some("order.created"), true), (None, false)] {
        let request =
            json!({"filter": {"state": "delivered", "type": event_type}, "dry_run": dry_run});
        let answer = app.operator.post("/v1/deliveries/replay", request).await.expect(200);
        assert_eq!(answer["count"], 5);
        assert!(answer["note"].to_string().contains("1 cannot be replayed"), "{answer}");
    }
    assert_eq!(app.db.count("outbox.history WHERE (event_seq, destination) = (1, 1)").await, 1);
    assert_eq!(app.db.count("outbox.queue").await, 5);
}
