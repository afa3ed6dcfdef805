use outboxd_tests::{App, Database, eventually};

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
