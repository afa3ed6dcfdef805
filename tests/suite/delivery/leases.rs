//! Nothing is lost or repeated when sends are slow, workers stop or the database goes away.

use std::collections::HashSet;
use std::time::Duration;

use outboxd_tests::{DatabaseProxy, Fault, Gate, Process, Reply, Signal, json};

use super::support::*;

async fn worker_behind_proxy(hook: &Hook) -> (DatabaseProxy, Process) {
    let proxy = DatabaseProxy::start(&hook.app.db).await;
    let worker = hook.app.worker_with(&[("DATABASE_URL", proxy.url())]).await;
    (proxy, worker)
}

/// Publishes an event whose answer waits for the gate, and returns once it has arrived.
async fn in_flight(hook: &Hook, reply: Reply) -> (String, Gate) {
    let gate = Gate::default();
    hook.receiver.next(reply.after(&gate));
    let event = hook.publish("key", "slow").await;
    hook.receiver.wait_for(1).await;
    (event, gate)
}

#[tokio::test]
async fn a_send_that_outlasts_its_lease_arrives_once_with_two_workers() {
    let hook = Hook::start(json!({"timeout_ms": 60_000})).await;
    let _workers = [hook.app.worker().await, hook.app.worker().await];
    hook.receiver.next(Reply::ok().delay(Duration::from_millis(11_500)));

    let event = hook.publish("key", "slow").await;

    assert_eq!(reaches(&hook.app, &event, "delivered").await["attempt_count"], 1);
    assert_eq!(hook.receiver.count(), 1);
}

#[tokio::test]
async fn a_frozen_workers_late_failure_does_not_undo_anothers_delivery() {
    let hook = Hook::start(attempts(1)).await;
    let (proxy, frozen) = worker_behind_proxy(&hook).await;
    let (event, gate) = in_flight(&hook, Reply::status(500)).await;
    proxy.begin_outage(Fault::Cut);
    gate.open();
    frozen.logged("delivery failed").await;
    frozen.logged("the queue of destination 1 failed").await;
    frozen.freeze();
    proxy.end_outage();

    let _other = hook.app.worker().await;
    reaches(&hook.app, &event, "delivered").await;
    frozen.thaw();
    frozen.logged("the queue of destination 1 works again").await;
    frozen.stop().await;

    let delivery = reaches(&hook.app, &event, "delivered").await;
    assert_eq!(of_attempts(&delivery, "status"), json!([null, 200]));
    assert_eq!(hook.labels(), "slow slow");
    hook.app.verify().await;
}

#[tokio::test]
async fn an_outcome_is_kept_while_the_database_is_away_and_work_resumes() {
    let hook = Hook::start(json!({})).await;
    let (proxy, worker) = worker_behind_proxy(&hook).await;
    let (event, gate) = in_flight(&hook, Reply::ok()).await;

    proxy.begin_outage(Fault::Cut);
    gate.open();
    worker.logged("the queue of destination 1 failed").await;
    hook.publish("key", "meanwhile").await;
    proxy.end_outage();

    drained(&hook.app).await;
    assert_eq!(reaches(&hook.app, &event, "delivered").await["attempt_count"], 1);
    assert_eq!(hook.labels(), "slow meanwhile");
}

#[tokio::test]
async fn work_resumes_after_the_connections_go_silent() {
    let hook = Hook::start(json!({})).await;
    let (proxy, _worker) = worker_behind_proxy(&hook).await;
    let event = hook.publish("key", "before").await;
    reaches(&hook.app, &event, "delivered").await;

    proxy.break_open_connections(Fault::Stall);
    hook.publish("key", "after").await;

    drained(&hook.app).await;
    assert_eq!(hook.labels(), "before after");
}

#[tokio::test]
async fn sigterm_finishes_what_is_in_flight_and_gives_back_the_rest() {
    let Hook { app, receiver, .. } = Hook::start(json!({"max_in_flight": 8})).await;
    let gate = Gate::default();
    // A quick start makes the worker claim ahead.
    (0..200).for_each(|_| receiver.next(Reply::ok()));
    receiver.always(Reply::ok().after(&gate));
    publish_series(&app, "thing.changed", 500, "n::text").await;
    let worker = app.worker().await;
    receiver.wait_for(208).await;

    worker.signal(Signal::SIGTERM);
    worker.logged("finishing the work under way").await;
    gate.open();
    worker.wait().await.ok();

    assert_eq!(app.db.count("outbox.history").await, receiver.count() as i64);
    assert_eq!(app.db.count(LEASED).await, 0);
    let _next = app.worker().await;
    drained(&app).await;
    let ids: HashSet<_> = receiver.requests().iter().map(|r| r.id().to_owned()).collect();
    assert_eq!((ids.len(), receiver.count()), (500, 500));
}

#[tokio::test]
async fn nothing_is_lost_while_an_old_snapshot_is_open() {
    let Hook { app, receiver, .. } = Hook::start(json!({})).await;
    let _worker = app.worker().await;
    let old = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM outbox.queue";
    let snapshot = app.db.hold(old).await;

    publish_series(&app, "thing.changed", 1000, "(n % 100)::text").await;
    drained(&app).await;
    drop(snapshot);
    publish_series(&app, "thing.changed", 100, "NULL").await;
    drained(&app).await;

    assert_eq!(receiver.count(), 1100);
    app.verify().await;
}

#[tokio::test]
async fn polling_alone_finds_events_when_no_doorbell_rings() {
    let hook = Hook::start(json!({})).await;
    // Only an odd number rings.
    let deaf = "ALTER SEQUENCE outbox.doorbell INCREMENT 2";
    hook.app.db.execute(deaf).await;
    let _worker = hook.app.worker().await;

    for label in ["one", "two"] {
        reaches(&hook.app, &hook.publish("key", label).await, "delivered").await;
    }

    assert_eq!(hook.labels(), "one two");
}

#[tokio::test]
async fn the_clean_up_keeps_old_pending_held_and_failed_deliveries_and_their_events() {
    let hook = Hook::start(attempts(1)).await;
    let app = &hook.app;
    hook.refuse("failed");
    let worker = app.worker().await;
    for (key, state) in [("a", "delivered"), ("b", "failed"), ("b", "held")] {
        reaches(app, &hook.publish(key, state).await, state).await;
    }
    worker.stop().await;
    hook.control("pause").await;
    hook.publish("c", "pending").await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    app.db.execute("UPDATE outbox.jobs SET last_run_at = 'epoch'").await;

    let cleaner = app.worker_with(&[("OUTBOXD_HISTORY_RETENTION", "1s")]).await;
    cleaner.logged("cleaned up").await;

    let kept: Vec<String> = app
        .db
        .column("SELECT data #>> '{}' FROM outbox.events WHERE type = 'thing.changed' ORDER BY seq")
        .await;
    assert_eq!(kept, ["failed", "held", "pending"]);
    assert_eq!(app.db.count("outbox.queue").await, 3);
}
