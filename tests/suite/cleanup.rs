//! The scheduled clean-up.

use outboxd_tests::{App, Database, Process, Receiver, Reply, eventually, json, text};

/// It ticks only at the turn of a year, and once for a tick that was missed.
const YEARLY: (&str, &str) = ("OUTBOXD_CLEANUP_CRON", "0 0 1 1 *");
const MISS_A_TICK: &str = "UPDATE outbox.jobs SET last_run_at = now() - interval '2 years'";
const DONE: &str = "cleaned up";

async fn clean_up(db: &Database, env: &[(&str, &str)]) {
    db.execute(MISS_A_TICK).await;
    db.outboxd(&["worker"]).envs(&[YEARLY]).envs(env).start().await.logged(DONE).await;
}

async fn event_types(db: &Database) -> Vec<String> {
    db.column("SELECT type FROM outbox.events WHERE type NOT LIKE 'outboxd.%' ORDER BY seq").await
}

#[tokio::test]
async fn old_finished_events_go_and_pending_held_and_failed_ones_stay() {
    let app = App::start().await;
    let (receiver, other) = (Receiver::start().await, Receiver::start().await);
    receiver.script(|request| {
        Reply::status(if request.event_type().starts_with("bad") { 500 } else { 200 })
    });
    app.webhook(
        &receiver,
        json!({"event_types": ["bad.*", "good.*"], "retry": {"max_attempts": 1}}),
    )
    .await;
    let paused = app.webhook(&other, json!({"event_types": ["good.half"]})).await;
    app.operator
        .post(&format!("/v1/destinations/{}/pause", text(&paused["id"])), json!({}))
        .await
        .expect(200);
    let published = [
        "good.old",
        "bad.failed",
        "good.held",
        "good.half",
        "bad.discarded",
        "unheard",
        "good.late",
    ];
    for event_type in published {
        let key = ["bad.failed", "good.held"].contains(&event_type).then_some("stuck");
        app.publish(event_type, key, json!({})).await;
    }
    let worker = app.worker().await;
    app.wait_for_deliveries("state=delivered", 3).await;
    app.wait_for_deliveries("state=failed", 2).await;
    worker.stop().await;
    let discard = json!({"filter": {"state": "failed", "type": "bad.discarded"}});
    app.operator.post("/v1/deliveries/discard", discard).await.expect(200);
    app.db
        .execute(
            "UPDATE outbox.events SET published_at = now() - interval '90 days';
             UPDATE outbox.queue SET published_at = now() - interval '90 days';
             UPDATE outbox.history SET finished_at = now() - CASE type WHEN 'good.late' THEN interval '29 days' ELSE '31 days' END
             FROM outbox.events WHERE seq = event_seq;
             SELECT outbox.publish('recent', '{}')",
        )
        .await;

    clean_up(&app.db, &[]).await;

    assert_eq!(
        event_types(&app.db).await,
        ["bad.failed", "good.held", "good.half", "good.late", "recent"]
    );
    for (state, count) in
        [("failed", 1), ("held", 1), ("pending", 1), ("delivered", 2), ("discarded", 0)]
    {
        app.wait_for_deliveries(&format!("state={state}"), count).await;
    }
    app.verify().await;
}

#[tokio::test]
async fn a_key_is_free_again_after_its_retention_and_not_before() {
    let app = App::with_mugs(&[]).await;
    let order = |key| app.backend.place(&[("mug", 1)]).key(key);
    let age = "UPDATE outbox.idempotency_keys SET created_at = created_at - interval";
    order("old").await.expect(201);
    app.db.execute(&format!("{age} '2 hours'")).await;
    order("recent").await.expect(201);
    app.db.execute(&format!("{age} '71 hours'")).await;

    clean_up(&app.db, &[]).await;

    assert!(order("recent").await.is_replay());
    assert!(!order("old").await.is_replay());
    assert_eq!(app.db.orders_and_events().await, (3, 3));
}

#[tokio::test]
async fn one_run_clears_many_batches_and_verify_allows_for_it() {
    let app = App::with_mugs(&[]).await;
    app.order(&[("mug", 1)]).await;
    app.db
        .execute(
            "SELECT outbox.publish('unheard', '{}') FROM generate_series(1, 2500);
             INSERT INTO outbox.idempotency_keys (key, fingerprint, status, body)
             SELECT gen_random_uuid(), gen_random_uuid(), 201, '' FROM generate_series(1, 2500)",
        )
        .await;
    let short = [("OUTBOXD_HISTORY_RETENTION", "1ms"), ("OUTBOXD_IDEMPOTENCY_RETENTION", "1ms")];

    clean_up(&app.db, &short).await;

    assert_eq!(app.db.orders_and_events().await, (1, 0));
    assert_eq!(app.db.count("outbox.idempotency_keys").await, 0);
    app.db.outboxd(&["verify"]).envs(&short).run().await.ok();
}

#[tokio::test]
async fn of_three_workers_that_see_one_tick_one_cleans_up() {
    let db = Database::migrated().await;
    db.execute(MISS_A_TICK).await;
    // All three have seen the tick before any can take it.
    let suspension = db.suspend("UPDATE ON outbox.jobs").await;
    let workers = [(); 3].map(|()| db.outboxd(&["worker"]).envs(&[YEARLY]).spawn());
    db.wait_for_blocked(3).await;

    drop(suspension);

    let runs = || workers.iter().map(Process::logs).collect::<String>().matches(DONE).count();
    eventually("one has cleaned up", async || runs() > 0).await;
    for worker in &workers {
        worker.stop().await;
    }
    assert_eq!(runs(), 1);
}

#[tokio::test]
async fn one_run_clears_a_days_activity_of_many_destinations() {
    let db = Database::migrated().await;
    db.execute(
        "INSERT INTO outbox.activity
         SELECT now() - interval '2 days' - age * interval '1 min', destination, now(), 1, 0, 1
         FROM generate_series(1, 600) age, generate_series(1, 200) destination;
         INSERT INTO outbox.activity VALUES (now() - interval '47 hours', 1, now(), 1, 0, 1)",
    )
    .await;

    clean_up(&db, &[]).await;

    assert_eq!(db.count("outbox.activity").await, 1);
}

#[tokio::test]
async fn a_step_that_fails_is_logged_and_does_not_stop_the_others() {
    let tables = ["activity", "idempotency_keys", "events", "workers"];
    for failing in tables {
        let db = Database::migrated().await;
        db.execute(
            "INSERT INTO outbox.activity VALUES ('epoch', 1, now(), 1, 0, 1);
             INSERT INTO outbox.idempotency_keys (key, fingerprint, created_at, status, body)
             VALUES (gen_random_uuid(), gen_random_uuid(), 'epoch', 200, '');
             SELECT outbox.publish('unheard', '{}');
             UPDATE outbox.events SET published_at = 'epoch';
             INSERT INTO outbox.workers (id, name, version, kinds, seen_at) VALUES (gen_random_uuid(), 'gone', '', '{}', 'epoch')",
        )
        .await;
        db.intercept(&format!("DELETE ON outbox.{failing}"), "RAISE 'out of order'").await;
        let worker = db.outboxd(&["worker"]).envs(&[YEARLY]).start().await;

        worker.logged("out of order").await;
        worker.logged(DONE).await;

        for table in tables {
            let old = format!("outbox.{table} t WHERE t::text ~ '19(69|70)-..-.. '");
            assert_eq!(db.count(&old).await, i64::from(table == failing), "{table}, {failing}");
        }
    }
}
