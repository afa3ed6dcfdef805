use outboxd_tests::{App, Database, Value, eventually, json, pluck, text};

use super::{CommandLine, assert_refused, assert_says, fail, publish, with_partner};

#[tokio::test]
async fn status_shows_backlog_and_causes_and_its_json_is_the_apis() {
    let app = App::on(with_partner().await, &[]).await;
    publish(&app.db, 3).await;
    fail(&app.db, "true").await;

    let status = app.db.run("status").await.ok();

    assert_says(&status, "partner healthy 0 - 0.0/s - 3");
    assert_says(&status, "partner status 404 0 3");
    assert_says(&status, "No worker is running");
    assert_eq!(
        app.db.run("status --json").await.json(),
        app.operator.get("/v1/stats").await.json()
    );
}

#[tokio::test]
async fn the_check_fails_for_no_worker_an_old_backlog_or_a_failed_delivery() {
    let db = with_partner().await;
    db.run("destinations pause partner").await.ok();
    publish(&db, 1).await;
    assert_refused(db.run("status --check").await, "no worker is running");

    let _worker = db.outboxd(&["worker"]).start().await;
    eventually("the check passes", async || db.run("status --check").await.code == Some(0)).await;

    db.execute("UPDATE outbox.queue SET published_at = now() - interval '11 min'").await;
    assert_refused(db.run("status --check --max-age 10M").await, "has waited 11m");
    db.run("status --check --max-age 1h").await.ok();

    fail(&db, "true").await;
    let output = db.run("status --check").await;
    assert_eq!(output.code, Some(1));
    assert_refused(output, "partner has 1 failed delivery");
}

#[tokio::test]
async fn a_database_with_no_schema_gets_the_fix_in_one_line() {
    assert_refused(Database::empty().await.run("status").await, "run `outboxd migrate`");
}

#[tokio::test]
async fn status_comes_in_pages_and_the_check_is_of_all_destinations() {
    let app = App::on(with_partner().await, &[]).await;
    publish(&app.db, 1).await;
    fail(&app.db, "true").await;
    for name in ["Beta", "alpha"] {
        app.db
            .run(&format!("destinations create --name {name} --url http://127.0.0.1:9/"))
            .await
            .ok();
    }

    let first = app.operator.get("/v1/stats?limit=2").await.expect(200);
    let rest =
        app.db.run(&format!("status --json --cursor {}", text(&first["next_cursor"]))).await.json();

    let names = |page: &Value| pluck(page["destinations"].as_array().unwrap(), "name");
    assert_eq!((names(&first), names(&rest)), (json!(["alpha", "Beta"]), json!(["partner"])));
    assert_eq!(rest["next_cursor"], Value::Null);
    assert_says(
        &app.db.run("status --check --limit 1").await.stderr,
        "partner has 1 failed delivery",
    );
}

#[tokio::test]
async fn many_errors_are_estimated_and_the_few_deliveries_beside_them_are_counted() {
    let db = with_partner().await;
    db.run("destinations create --name quiet --url http://127.0.0.1:9/").await.ok();
    db.execute(
        "INSERT INTO outbox.queue (destination, event_seq, published_at, due_at, payload_bytes, state, line, attempt_count, last_error)
         SELECT 1, -n, now(), now(), 1, 'failed', 'due', 1, 'timeout' FROM generate_series(1, 500000) n",
    )
    .await;
    publish(&db, 7).await;
    fail(&db, "destination = 2 AND event_seq <= 2").await;

    let stats = db.run("status --json").await.json();

    let [partner, quiet] = [0, 1].map(|index| &stats["destinations"][index]);
    let figures =
        |of: &Value| json!([of["backlog"], of["backlog_is_estimate"], of["errors_are_estimates"]]);
    assert_eq!(
        (figures(partner), figures(quiet)),
        (json!([7, false, true]), json!([5, false, false]))
    );
    assert!((450_000..550_000).contains(&partner["failed"].as_i64().unwrap()), "{partner}");
    assert_eq!((&quiet["failed"], &quiet["top_errors"][0]["failed"]), (&json!(2), &json!(2)));
}
