//! Attempts that end with their worker, and workers that lack what an attempt needs.

use std::time::Duration;

use outboxd_tests::{Receiver, Reply, eventually, json};

use super::support::*;

#[tokio::test]
async fn a_delivery_that_kills_its_workers_fails_and_its_neighbours_do_not() {
    let hook = Hook::start(json!({})).await;
    let (app, elsewhere) = (&hook.app, Receiver::start().await);
    app.webhook(&elsewhere, json!({"event_types": ["innocent"]})).await;
    // The neighbours are slow enough to be under way whenever the worker dies.
    let slowly = Reply::ok().delay(Duration::from_millis(700));
    elsewhere.always(slowly.clone());
    hook.receiver.script(move |request| {
        if request.event_type() == "poison" { Reply::hang() } else { slowly.clone() }
    });
    for event_type in ["innocent", "poison", "innocent"] {
        app.publish(event_type, None, json!({})).await;
    }
    let poisoned = || {
        hook.receiver.requests().iter().filter(|request| request.event_type() == "poison").count()
    };

    for deaths in 1..=5 {
        let worker = app.worker().await;
        eventually("the poison arrives", async || poisoned() == deaths).await;
        worker.kill().await;
        if deaths > 3 {
            let suspects = format!(
                "{LEASED}, outbox.queue q WHERE (q.destination, q.event_seq) = (l.destination, seq) AND losses >= 3"
            );
            assert_eq!(app.db.count(&suspects).await, 1, "it went alone");
        }
        let run_out = "DELETE FROM outbox.workers;
            UPDATE outbox.positions SET leases[1].until = now(), next_at = now() WHERE leases <> '{}'";
        app.db.execute(run_out).await;
    }
    let _worker = app.worker().await;

    let failed = shown(app, "state=failed").await;
    assert_eq!(
        (&failed["type"], of_attempts(&failed, "error")),
        (&json!("poison"), json!(vec!["lost"; 5]))
    );
    app.wait_for_deliveries("state=delivered", 4).await;
    wait_for_rows(app, "outbox.events WHERE type = 'outboxd.delivery.failed'", 1).await;
    assert_eq!(poisoned(), 5);

    hook.receiver.always(Reply::ok());
    act(app, "replay", &failed).await.expect(200);
    drained(app).await;
    app.verify().await;
}

#[tokio::test]
async fn a_loss_does_not_count_against_its_delivery_once_that_worker_is_back() {
    let hook = Hook::start(json!({"timeout_ms": 300_000})).await;
    hook.receiver.always(Reply::hang());
    hook.publish("key", "innocent").await;
    let frozen = hook.app.worker().await;
    hook.receiver.wait_for(1).await;
    frozen.freeze();
    let _other = hook.app.worker().await;
    wait_for_rows(&hook.app, "outbox.queue WHERE losses = 1", 1).await;

    frozen.thaw();

    wait_for_rows(&hook.app, "outbox.queue WHERE losses = 0 AND last_error = 'lost'", 1).await;
}

#[tokio::test]
async fn hanging_destinations_leave_a_healthy_one_its_sockets_under_a_low_limit() {
    let healthy = Hook::start(json!({"event_types": ["wanted"]})).await;
    let (app, hanging) = (&healthy.app, Receiver::start().await);
    hanging.always(Reply::hang());
    let _worker = app.db.outboxd(&["worker"]).with_most_files(256).start().await;
    for number in 0..8 {
        let (event_type, before) = (format!("hangs{number}"), hanging.count());
        app.webhook(&hanging, json!({"event_types": [event_type], "timeout_ms": 300_000})).await;
        publish_series(app, &event_type, 64, "NULL").await;
        hanging.wait_for(before + 1).await;
    }

    publish_series(app, "wanted", 200, "NULL").await;

    wait_for_rows(app, "outbox.history WHERE attempt_count = 1", 200).await;
    assert_eq!(times_down(app).await, 0);
}

#[tokio::test]
async fn a_worker_with_no_socket_left_blames_no_destination_and_uses_up_no_attempt() {
    let hook = Hook::start(merged(attempts(1), json!({"breaker_threshold": 1}))).await;
    let app = &hook.app;
    hook.receiver.always(Reply::hang());
    for _ in 0..60 {
        app.webhook(&hook.receiver, merged(attempts(1), json!({"breaker_threshold": 1}))).await;
    }
    let worker = app.db.outboxd(&["worker"]).with_most_files(48).start().await;

    app.publish("thing.changed", None, json!({})).await;

    eventually("an attempt finds no socket", async || {
        app.db.count("outbox.queue WHERE last_error = 'worker'").await > 0
    })
    .await;
    drop(worker);
    assert_eq!(
        (
            times_down(app).await,
            app.db.count("outbox.queue WHERE state = 'failed' OR tries > 0").await
        ),
        (0, 0)
    );
}
