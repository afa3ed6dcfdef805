//! Starting, migrating, and refusing to start.

use futures_util::future::join_all;
use outboxd_tests::{
    App, Client, Database, DatabaseProxy, Fault, Outboxd, Receiver, eventually, json,
};

/// Asserts a refusal of one line that has all of `words`, and returns it.
async fn refusal(command: Outboxd, words: &[&str]) -> String {
    let line = command.run().await.failure();
    assert!(
        line.lines().count() == 1 && words.iter().all(|word| line.contains(word)),
        "{words:?}: {line}"
    );
    line
}

#[tokio::test]
async fn a_bad_setting_is_refused_in_one_line_that_names_it() {
    let db = Database::empty().await;
    for (variable, value) in [
        ("DATABASE_URL", "mysql://app:hunter2@127.0.0.1/shop"),
        ("DATABASE_URL", "hunter2"),
        ("OUTBOXD_LISTEN", "everywhere"),
        ("OUTBOXD_METRICS_LISTEN", "127.0.0.1:99999"),
        ("OUTBOXD_ALLOW_NETWORKS", "10.0.0.0/33"),
        ("OUTBOXD_SMTP_URL", "imap://app:hunter2@127.0.0.1"),
        ("OUTBOXD_CORS_ORIGINS", "shop.example"),
        ("OUTBOXD_TRUSTED_PROXIES", "nginx"),
        ("OUTBOXD_STOREFRONT_RATE", "0"),
        ("OUTBOXD_STOREFRONT_MAX_UNITS", "-1"),
        ("OUTBOXD_RESERVATION_TTL", "60"),
        ("OUTBOXD_IDEMPOTENCY_RETENTION", "0s"),
        ("OUTBOXD_HISTORY_RETENTION", "forever"),
        ("OUTBOXD_CLEANUP_CRON", "0 */10 * * * *"),
        ("OUTBOXD_CLEANUP_CRON", "0 9 1 * 1"),
    ] {
        let line = refusal(db.outboxd(&["serve"]).env(variable, value), &[variable]).await;
        assert!(!line.contains("hunter2"), "{line}");
    }
    assert_eq!(db.count("pg_namespace WHERE nspname = 'outbox'").await, 0);
}

#[tokio::test]
async fn a_database_that_is_not_there_is_refused_without_showing_its_password() {
    let mut closed = Receiver::start().await;
    closed.stop().await;
    let address = format!("127.0.0.1:{}", closed.port());
    for command in ["serve", "api", "worker", "migrate", "verify"] {
        let start = Outboxd::new(&[command])
            .env("DATABASE_URL", format!("postgres://app:hunter2@{address}/shop"));
        assert!(!refusal(start, &["DATABASE_URL", &address]).await.contains("hunter2"));
    }
    refusal(Outboxd::new(&["worker"]), &["DATABASE_URL", "outboxd serve"]).await;
}

#[tokio::test]
async fn a_schema_that_does_not_fit_is_refused_with_the_fix() {
    let (empty, older, newer) =
        (Database::empty().await, Database::migrated().await, Database::migrated().await);
    let latest = "WHERE version = (SELECT max(version) FROM outbox.migrations)";
    older.execute(&format!("DELETE FROM outbox.migrations {latest}")).await;
    newer.execute(&format!("UPDATE outbox.migrations SET version = 9999 {latest}")).await;

    for command in ["api", "worker"] {
        refusal(empty.outboxd(&[command]), &["outboxd migrate"]).await;
        refusal(older.outboxd(&[command]), &["older", "outboxd migrate"]).await;
    }
    for command in ["api", "worker", "migrate", "serve"] {
        refusal(newer.outboxd(&[command]), &["newer"]).await;
    }
}

#[tokio::test]
async fn functions_that_are_not_ours_are_refused_until_migrate_puts_them_back() {
    let db = Database::migrated().await;
    db.execute("GRANT EXECUTE ON FUNCTION outbox.publish TO PUBLIC").await;
    let functions = "SELECT concat(pg_get_functiondef(oid), proacl) FROM pg_proc
                     WHERE pronamespace = 'outbox'::regnamespace ORDER BY proname";
    let ours: Vec<String> = db.column(functions).await;

    for change in [
        "CREATE OR REPLACE FUNCTION outbox.wake_next(seqs bigint[], key_hashes bigint[]) RETURNS void LANGUAGE sql AS ''",
        "DROP FUNCTION outbox.claim",
        "ALTER FUNCTION outbox.publish SECURITY INVOKER",
        "ALTER FUNCTION outbox.exchange RESET ALL",
        "COMMENT ON FUNCTION outbox.record IS 'outboxd 0.1.9 0123abcd'",
    ] {
        db.execute(change).await;
        for command in ["api", "worker"] {
            refusal(db.outboxd(&[command]), &["functions", "outboxd migrate"]).await;
        }
        db.outboxd(&["migrate"]).run().await.ok();
        db.outboxd(&["verify"]).run().await.ok();
        assert!(db.column::<String>(functions).await == ours, "{change}");
    }
}

#[tokio::test]
async fn functions_of_a_later_release_are_not_replaced() {
    let db = Database::migrated().await;
    db.execute("COMMENT ON FUNCTION outbox.claim IS 'outboxd 0.100.0 0123abcd'").await;

    for command in ["migrate", "serve", "api", "worker"] {
        refusal(db.outboxd(&[command]), &["newer"]).await;
    }
}

#[tokio::test]
async fn someone_elses_function_of_the_same_name_is_left_alone() {
    let db = Database::migrated().await;
    db.execute(
        "CREATE FUNCTION outbox.publish(number int) RETURNS int LANGUAGE sql AS 'SELECT number';
         DROP FUNCTION outbox.pause",
    )
    .await;

    db.outboxd(&["migrate"]).run().await.ok();

    db.outboxd(&["verify"]).run().await.ok();
    let untouched = "pg_proc WHERE oid = 'outbox.publish(int)'::regprocedure
                     AND proacl IS NULL AND obj_description(oid, 'pg_proc') IS NULL";
    assert_eq!(db.count(untouched).await, 1);
}

#[tokio::test]
async fn a_port_in_use_is_refused_and_costs_no_admin_key() {
    let (db, taken) = (Database::empty().await, Receiver::start().await);
    let address = format!("127.0.0.1:{}", taken.port());

    refusal(db.outboxd(&["serve"]).env("OUTBOXD_LISTEN", &address), &["OUTBOXD_LISTEN", &address])
        .await;

    assert!(db.outboxd(&["serve"]).start().await.stdout().contains("Admin key"));
}

#[tokio::test]
async fn serving_beyond_loopback_needs_a_place_for_the_data() {
    // An address of no machine, so that even a broken check would listen nowhere.
    let serve = Outboxd::new(&["serve"])
        .env("OUTBOXD_LISTEN", "192.0.2.1:0")
        .env_remove("OUTBOXD_DATA_DIR");
    refusal(serve, &["DATABASE_URL", "OUTBOXD_DATA_DIR"]).await;
}

#[tokio::test]
async fn migrate_is_safe_at_once_and_again_and_keeps_out_of_public() {
    let db = Database::empty().await;

    for _ in 0..2 {
        for output in join_all((0..4).map(|_| db.outboxd(&["migrate"]).run())).await {
            output.ok();
        }
    }

    let in_public = "pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'public'::regnamespace";
    assert_eq!(db.count(in_public).await, 0);
    db.outboxd(&["verify"]).run().await.ok();
}

#[tokio::test]
async fn of_several_first_starts_at_once_one_prints_the_admin_key() {
    let db = Database::empty().await;

    let servers = join_all((0..3).map(|_| db.outboxd(&["serve"]).start())).await;

    assert_eq!(servers.iter().filter(|serve| serve.stdout().contains("Admin key")).count(), 1);
}

#[tokio::test]
async fn serve_takes_an_event_and_delivers_it_with_a_role_that_only_owns_its_database() {
    let db = Database::empty().await;
    let name: String = db.value("SELECT current_database()::text").await;
    db.execute(&format!("CREATE ROLE owner LOGIN; ALTER DATABASE {name} OWNER TO owner")).await;
    let url = db.url().replace("//postgres@", "//owner@");
    let serve = db.outboxd(&["serve"]).env("DATABASE_URL", url).start().await;
    let admin =
        Client::new(&serve.url()).with_token(&serve.printed("Admin key (shown once): ").await);
    let receiver = Receiver::start().await;

    admin
        .post("/v1/destinations", json!({"name": "r", "kind": "webhook", "url": receiver.url()}))
        .await
        .expect(201);
    admin.post("/v1/events", json!({"type": "a.b", "data": {}})).fresh_key().await.expect(201);

    assert_eq!(receiver.wait_for(1).await[0].event_type(), "a.b");
    assert!(db.sessions("usename = 'owner'").await > 0);
    serve.stop().await;
}

#[tokio::test]
async fn readyz_follows_the_database_and_healthz_does_not() {
    let db = Database::migrated().await;
    let proxy = DatabaseProxy::start(&db).await;
    let app = App::on(db, &[("DATABASE_URL", proxy.url())]).await;

    proxy.begin_outage(Fault::Cut);
    app.anonymous.get("/readyz").await.problem(503, "unavailable");
    app.anonymous.get("/healthz").await.expect(200);

    proxy.end_outage();
    eventually("it is ready again", async || app.anonymous.get("/readyz").await.status == 200)
        .await;
}

#[tokio::test]
async fn each_request_is_logged_under_the_id_that_its_answer_carries() {
    let app = App::start().await;

    let named = app.backend.get("/v1/orders").header("X-Request-Id", "trace-7").await;
    let unnamed = app.backend.get("/v1/stats").header("X-Request-Id", "\"not\" plain").await;

    assert_eq!(named.header("x-request-id"), Some("trace-7"));
    assert_eq!(app.api.logged("trace-7").await["route"], "/v1/orders");
    assert_eq!(app.api.logged(unnamed.header("x-request-id").unwrap()).await["status"], 403);
    assert!(!app.api.logs().contains("plain"));
}
