//! How many connections outboxd takes, and what it does when it can get no more.

use std::time::Duration;

use outboxd_tests::{
    App, Database, DatabaseProxy, Fault, Process, Receiver, Reply, at_once, eventually, json, text,
};

async fn api_and_worker_as(role: &str) -> (App, Process) {
    let db = Database::migrated().await;
    db.execute(&format!("CREATE ROLE {role} LOGIN IN ROLE postgres")).await;
    let url = db.url().replace("//postgres@", &format!("//{role}@"));
    let app = App::on(db, &[("DATABASE_URL", &url), ("OUTBOXD_API_THREADS", "1")]).await;
    let worker = app.worker_with(&[("DATABASE_URL", &url)]).await;
    (app, worker)
}

/// The server then refuses the role just as when another program has taken every slot, but the test can
/// still look.
async fn leave_no_slot(db: &Database, role: &str) {
    let has_one_of_each = async || db.sessions("query <> '' AND state = 'idle'").await >= 6;
    eventually("each pool and the listener has a connection", has_one_of_each).await;
    db.execute(&format!("ALTER ROLE {role} CONNECTION LIMIT 0")).await;
}

#[tokio::test]
async fn processes_that_were_idle_when_the_slots_ran_out_can_still_work() {
    let (app, _worker) = api_and_worker_as("idle_so_far").await;
    let receiver = Receiver::start().await;
    leave_no_slot(&app.db, "idle_so_far").await;

    app.webhook(&receiver, json!({})).await;
    app.publish("a.b", None, json!({})).await;

    receiver.wait_for(1).await;
}

#[tokio::test]
async fn a_worker_that_cannot_replace_its_listener_polls_over_another_connection() {
    let (app, _worker) = api_and_worker_as("unable_to_listen").await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    app.publish("a.b", None, json!({})).await;
    app.wait_for_deliveries("state=delivered", 1).await;
    leave_no_slot(&app.db, "unable_to_listen").await;

    let end_listener = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                        WHERE usename = 'unable_to_listen' AND query LIKE '%due_destinations%'";
    assert!(app.db.value::<bool>(end_listener).await);
    app.db.execute("SELECT outbox.publish('a.b', '{}')").await;

    receiver.wait_for(2).await;
}

#[tokio::test]
async fn the_api_and_the_worker_carry_on_with_the_connections_that_they_have() {
    let (app, worker) = api_and_worker_as("crowded_out").await;
    let receiver = Receiver::start().await;
    app.product("mug", 1200, 100).await;
    app.webhook(&receiver, json!({})).await;
    app.publish("a.b", None, json!({})).await;
    receiver.wait_for(1).await;
    leave_no_slot(&app.db, "crowded_out").await;
    for _ in 1..10 {
        app.webhook(&receiver, json!({})).await;
    }

    let calls = (0..20).flat_map(|number| {
        let event = json!({"type": "a.b", "data": number});
        [
            app.backend.place(&[("mug", 1)]).fresh_key(),
            app.backend.post("/v1/events", event).fresh_key(),
            app.operator.get("/v1/deliveries"),
        ]
    });
    for answer in at_once(calls).await {
        assert!(matches!(answer.status, 200 | 201), "{answer:?}");
    }

    app.wait_for_deliveries("state=delivered", 401).await;
    assert_eq!(receiver.count(), 401);
    assert!(!worker.logs().contains("failed"), "{}", worker.logs());
}

#[tokio::test]
async fn a_request_does_not_wait_for_a_connection_that_a_full_pooler_holds_back() {
    let db = Database::migrated().await;
    let proxy = DatabaseProxy::start(&db).await;
    let app = App::on(db, &[("DATABASE_URL", proxy.url()), ("OUTBOXD_API_THREADS", "1")]).await;
    app.product("mug", 1200, 10).await;
    let lock = app.db.hold("LOCK outbox_shop.products").await;
    let occupying = app.backend.get("/v1/products").spawn();
    app.db.wait_for_blocked(1).await;

    proxy.break_before("enable_seqscan", Fault::Stall);
    let calls = (0..5).map(|_| app.operator.get("/v1/deliveries").spawn());
    let calls: Vec<_> = calls.collect();
    proxy.wait_for_break().await;
    drop(lock);

    occupying.await.unwrap().unwrap();
    for call in calls {
        call.await.unwrap().unwrap().expect(200);
    }
}

#[tokio::test]
async fn a_hundred_keyed_tests_at_once_share_a_few_connections() {
    let app = App::start_with(&[("OUTBOXD_API_THREADS", "1")]).await;
    let receiver = Receiver::start().await;
    receiver.always(Reply::ok().delay(Duration::from_millis(100)));
    let path =
        format!("/v1/destinations/{}/test", text(&app.webhook(&receiver, json!({})).await["id"]));

    let tests = at_once((0..100).map(|_| app.operator.post(&path, json!({})).fresh_key()));
    let watching = async {
        loop {
            let open = app.db.sessions("application_name = 'outboxd'").await;
            assert!(open <= 16, "{open} connections");
        }
    };
    let answers = tokio::select! { answers = tests => answers, never = watching => never };

    assert!(answers.iter().all(|answer| answer.expect(200)["success"] == true));
}
