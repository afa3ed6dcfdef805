use outboxd_tests::{App, Database, text};

use super::{CommandLine, assert_refused, assert_says, fail, publish, with_partner};

const CHANGES: [(&str, &str); 13] = [
    ("keys create --role backend --name shop", "key.create"),
    ("keys revoke shop", "key.revoke"),
    ("destinations create --name other --url http://127.0.0.1:9/", "destination.create"),
    ("destinations update partner --max-attempts 3", "destination.update"),
    ("destinations rotate-secret partner", "destination.rotate-secret"),
    ("destinations pause partner", "destination.pause"),
    ("destinations resume partner", "destination.resume"),
    ("destinations retry-now partner", "destination.retry-now"),
    ("deliveries replay dlv_1_1", "delivery.replay"),
    ("deliveries discard dlv_2_1", "delivery.discard"),
    ("deliveries replay --state failed --key key-3 --yes", "deliveries.replay"),
    ("deliveries discard --state failed --yes", "deliveries.discard"),
    ("destinations delete partner --discard --yes", "destination.delete"),
];

async fn stored(db: &Database) -> Vec<String> {
    let tables =
        ["api_keys", "destinations", "signing_secrets", "gates", "queue", "history", "events"];
    let rows = tables.map(|table| format!("SELECT t::text FROM outbox.{table} t"));
    db.column(&format!("{} ORDER BY 1", rows.join(" UNION ALL "))).await
}

#[tokio::test]
async fn a_change_commits_with_its_audit_entry_or_not_at_all() {
    let app = App::on(with_partner().await, &[]).await;
    let db = &app.db;
    publish(db, 4).await;
    fail(db, "true").await;

    for (change, action) in CHANGES {
        let before = stored(db).await;
        db.intercept("INSERT ON outbox.audit", "RAISE 'the log is full'").await;
        assert_refused(db.run(change).await, "the log is full");
        assert_eq!(stored(db).await, before, "{change}");

        db.stop_intercepting().await;
        db.command(change).env("SUDO_USER", "ada").run().await.ok();
        let entry = &db.run("audit --limit 1 --json").await.json()["data"][0];
        assert_eq!((text(&entry["action"]), text(&entry["actor"])), (action, "ada (command line)"));
    }
    assert_says(&db.run("audit").await.ok(), "ada (command line) destination.delete partner");
    assert_eq!(db.run("audit --json").await.json(), app.operator.get("/v1/audit").await.json());
}
