//! Scans start from a remembered position. Nothing may be left behind it, and no line waits for another's backlog.

use std::time::Duration;

use outboxd_tests::{Reply, json};
use sqlx::Executor;

use super::support::*;

#[tokio::test]
async fn late_commits_are_found_by_a_running_worker_and_by_the_next() {
    let hook = Hook::start(json!({})).await;
    let (app, db) = (&hook.app, &hook.app.db);
    let publish =
        |label| format!("SELECT outbox.publish('thing.changed', '\"{label}\"', '{label}')");
    let mut plain = db.hold(&publish("plain")).await;
    let mut nested = db.hold(&format!("SAVEPOINT s; {}; RELEASE s", publish("nested"))).await;
    let mut unseen = db.hold(&publish("unseen")).await;
    let worker = app.worker().await;
    for _ in 0..3 {
        reaches(app, &hook.publish("other", "-").await, "delivered").await;
    }

    nested.execute("COMMIT").await.unwrap();
    hook.receiver.wait_for(4).await;
    plain.execute("COMMIT").await.unwrap();
    hook.receiver.wait_for(5).await;
    worker.stop().await;
    unseen.execute("COMMIT").await.unwrap();
    let _worker = app.worker().await;

    drained(app).await;
    assert_eq!(hook.labels(), "- - - nested plain unseen");
}

#[tokio::test]
async fn a_row_that_someone_has_locked_keeps_its_place_and_holds_back_only_its_key() {
    let hook = Hook::start(json!({"max_in_flight": 1})).await;
    for label in ["a1", "a2", "b1", "a3"] {
        hook.publish(&label[..1], label).await;
    }
    let mut lock =
        hook.app.db.hold("SELECT FROM outbox.queue WHERE event_seq = 1 FOR UPDATE").await;
    let _worker = hook.app.worker().await;
    reaches(&hook.app, &hook.publish("b", "b2").await, "delivered").await;

    lock.execute("COMMIT").await.unwrap();

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "b1 b2 a1 a2 a3");
}

/// Of the requests from the `from`th on, how many came before the one with this label.
async fn place_of(hook: &Hook, label: &str, from: usize) -> usize {
    let place =
        || hook.receiver.requests()[from..].iter().position(|it| it.json()["data"] == label);
    outboxd_tests::eventually("it arrives", async || place().is_some()).await;
    place().unwrap()
}

#[tokio::test]
async fn a_new_event_and_a_due_retry_wait_neither_for_a_replay_nor_for_a_backlog() {
    let hook = Hook::start(merged(long_backoff(), json!({"max_in_flight": 4}))).await;
    let app = &hook.app;
    let worker = app.worker().await;
    publish_series(app, "thing.changed", 2000, "n::text").await;
    drained(app).await;
    hook.receiver.next(Reply::status(500));
    hook.publish("retried", "retry").await;
    wait_for_rows(app, "outbox.queue WHERE attempt_count = 1", 1).await;
    worker.stop().await;
    let before = hook.receiver.count();
    hook.receiver.always(Reply::ok().delay(Duration::from_millis(20)));

    act_on_all(app, "replay", json!({"filter": {"state": "delivered"}})).await;
    hook.publish("fresh", "new").await;
    publish_series(app, "thing.changed", 2000, "NULL").await;
    hook.control("retry-now").await;
    let _worker = app.worker().await;

    assert!(place_of(&hook, "new", before).await < 50);
    assert!(place_of(&hook, "retry", before).await < 50);
}

#[tokio::test]
async fn a_transaction_that_commits_during_a_claim_has_its_events_sent_in_order() {
    let hook = Hook::start(json!({})).await;
    let (app, db) = (&hook.app, &hook.app.db);
    let mut late = db.hold(r#"SELECT outbox.publish('thing.changed', '"first"', 'key')"#).await;
    let _worker = app.worker().await;
    reaches(app, &hook.publish("other", "-").await, "delivered").await;
    late.execute(r#"SELECT outbox.publish('thing.changed', '"second"', 'key')"#).await.unwrap();
    let mut gate = db.hold("SELECT FROM outbox.gates FOR UPDATE").await;
    hook.publish("other", "-").await;
    db.wait_for_blocked(1).await;

    late.execute("COMMIT").await.unwrap();
    gate.execute("COMMIT").await.unwrap();

    drained(app).await;
    assert_eq!(hook.labels().replace("- ", "").replace(" -", ""), "first second");
}

#[tokio::test]
async fn a_late_commit_to_a_destination_that_was_deleted_while_paused_is_discarded() {
    let hook = Hook::start(json!({})).await;
    let (app, db) = (&hook.app, &hook.app.db);
    let mut late = db.hold("SELECT outbox.publish('thing.changed', '1')").await;
    hook.control("pause").await;
    assert!(app.admin.call("DELETE", &hook.path()).await.status < 300);
    let worker = app.worker().await;
    wait_for_rows(app, "outbox.positions WHERE next_at IS NULL", 1).await;
    worker.stop().await;

    late.execute("COMMIT").await.unwrap();
    let _worker = app.worker().await;

    wait_for_rows(app, "outbox.history WHERE state = 'discarded'", 1).await;
}

#[tokio::test]
async fn a_worker_with_no_room_is_given_no_suspect() {
    let hook = Hook::start(json!({})).await;
    publish_series(&hook.app, "thing.changed", 2, "NULL").await;
    hook.app.db.execute("UPDATE outbox.queue SET line = 'suspect' WHERE event_seq = 1").await;

    let exchange = "SELECT event_seqs, has_suspects FROM outbox.exchange(
        1, gen_random_uuid(), 1, '{}', '{}', '{}', wanted => 0, bytes => 1000, run => 1, takes_a_suspect => true)";

    assert_eq!(hook.app.db.rows::<(Vec<i64>, bool)>(exchange).await, [(vec![], true)]);
}
