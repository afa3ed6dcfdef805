//! Every release must open the data of every earlier one. `releases/` has, for each, a dump and what
//! the API then said about it.

mod orders;
mod write;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use outboxd_tests::{
    Client, Database, Receiver, Security, SmtpServer, Value, eventually, json, text,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Record {
    admin_key: String,
    revoked_key: String,
    /// Of the destination `warehouse`.
    signing_secret: String,
    /// The bytes that answered [`place_with_known_key`].
    stored_answer: String,
    /// By path.
    answers: BTreeMap<String, Value>,
}

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/upgrade/releases")
}

fn place_with_known_key(client: &Client) -> outboxd_tests::Call {
    client.place(&[("mug", 1)]).key("placed-before-the-upgrade")
}

/// Each release's data in a database of its own, where a new role has been granted `outbox.publish`.
async fn released_databases(role: &str) -> Vec<(Database, Record)> {
    let files = fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path());
    let mut databases = Vec::new();
    for dump in files.filter(|file| file.extension().is_some_and(|it| it == "sql")) {
        let record = fs::read_to_string(dump.with_extension("json")).unwrap();
        let db = Database::empty().await;
        db.execute(&fs::read_to_string(&dump).unwrap()).await;
        if databases.is_empty() {
            db.execute(&format!("CREATE ROLE {role}")).await;
        }
        db.execute(&grants_to(role)).await;
        databases.push((db, serde_json::from_str(&record).unwrap()));
    }
    assert!(!databases.is_empty());
    databases
}

fn grants_to(role: &str) -> String {
    format!(
        "GRANT USAGE ON SCHEMA outbox TO {role}; GRANT EXECUTE ON FUNCTION outbox.publish TO {role}"
    )
}

#[tokio::test]
async fn the_data_of_every_release_migrates_reads_back_and_is_delivered() {
    for (db, record) in released_databases("upgraded_publisher").await {
        assert!(db.outboxd(&["api"]).run().await.failure().contains("outboxd migrate"));

        db.outboxd(&["migrate"]).run().await.ok();

        let api = db.outboxd(&["api"]).start().await;
        let admin = Client::new(&api.url()).with_token(&record.admin_key);
        assert_it_reads_back(&admin, &record).await;
        assert_the_backlog_is_delivered(&db, &admin, &record).await;
        admin.place(&[("mug", 1)]).fresh_key().await.expect(201);
        assert_it_publishes(&db, "upgraded_publisher").await;
        db.outboxd(&["verify"]).run().await.ok();
    }
}

#[tokio::test]
async fn an_upgraded_schema_is_the_same_as_a_new_one() {
    let upgraded = released_databases("compared_publisher").await;
    let new = Database::migrated().await;
    new.execute(&grants_to("compared_publisher")).await;
    for (db, _) in upgraded {
        db.outboxd(&["migrate"]).run().await.ok();
        let (upgraded, new) = (dump(&db, "--schema-only"), dump(&new, "--schema-only"));
        let difference = upgraded.lines().zip(new.lines()).find(|(upgraded, new)| upgraded != new);
        assert!(upgraded == new, "{difference:?}");
    }
}

#[tokio::test]
async fn an_upgrade_leaves_in_stored_answers_only_the_secrets_that_are_current() {
    const ANSWERS: &str = "SELECT convert_from(body, 'UTF8') FROM outbox.idempotency_keys WHERE status = 299 ORDER BY created_at";
    for (db, record) in released_databases("careful_publisher").await {
        let rotated_out: String = db
            .value("SELECT secret FROM outbox.signing_secrets WHERE expires_at IS NOT NULL")
            .await;
        let deleted = format!("whsec_{}=", "A".repeat(43));
        let answer = |secret: &str| format!(r#"{{"name":"é","secret":"{secret}"}}"#);
        let of_an_order = format!(r#"{{"metadata":{}}}"#, answer(&deleted));
        let (current, bare) = (answer(&record.signing_secret), r#"{"name":"é"}"#);
        for body in [&current, &answer(&rotated_out), &answer(&deleted), &of_an_order] {
            db.execute(&format!(
                "INSERT INTO outbox.idempotency_keys (key, fingerprint, status, body)
                 VALUES (gen_random_uuid(), gen_random_uuid(), 299, convert_to('{body}', 'UTF8'))"
            ))
            .await;
        }

        db.outboxd(&["migrate"]).run().await.ok();

        assert_eq!(db.column::<String>(ANSWERS).await, [&current, bare, bare, &of_an_order]);
        db.outboxd(&["destinations", "rotate-secret", "warehouse"]).run().await.ok();
        assert_eq!(db.column::<String>(ANSWERS).await[0], bare);
    }
}

#[tokio::test]
async fn a_failed_upgrade_changes_nothing() {
    for (db, _) in released_databases("unlucky_publisher").await {
        db.execute(
            "CREATE FUNCTION public.refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no comment'; END $$;
             CREATE EVENT TRIGGER last_step ON ddl_command_start WHEN TAG IN ('COMMENT') EXECUTE FUNCTION public.refuse()",
        )
        .await;
        let before = dump(&db, "--inserts");

        assert!(db.outboxd(&["migrate"]).run().await.failure().contains("no comment"));

        assert!(dump(&db, "--inserts") == before);
    }
}

#[tokio::test]
async fn a_backup_of_every_release_is_restored_with_the_right_to_publish() {
    let (role, folder) = (r#""Restored publisher""#, tempfile::tempdir().unwrap());
    let file = folder.path().join("outboxd.dump");
    for (db, record) in released_databases(role).await {
        let to_others = "GRANT SELECT ON outbox.events TO departed; GRANT EXECUTE ON FUNCTION outbox.pause TO departed";
        db.execute(&format!("CREATE ROLE departed; {}; {to_others}", grants_to("departed"))).await;
        db.outboxd(&["backup", file.to_str().unwrap()]).run().await.ok();
        db.execute("DROP OWNED BY departed; DROP ROLE departed").await;
        let copy = Database::empty().await;

        let restore = copy.outboxd(&["restore", file.to_str().unwrap()]).run().await;

        assert!(restore.stderr.contains("The role departed could publish"), "{restore:?}");
        restore.ok();
        let api = copy.outboxd(&["api"]).start().await;
        let admin = Client::new(&api.url()).with_token(&record.admin_key);
        assert_eq!(place_with_known_key(&admin).await.body, record.stored_answer);
        assert_it_publishes(&copy, role).await;
        copy.outboxd(&["verify"]).run().await.ok();
    }
}

async fn assert_it_publishes(db: &Database, role: &str) {
    db.execute(&format!("SET ROLE {role}; SELECT outbox.publish('after.upgrade', '{{}}', 'key')"))
        .await;
    assert_eq!(db.count("outbox.events WHERE type = 'after.upgrade'").await, 1);
}

async fn assert_it_reads_back(admin: &Client, record: &Record) {
    for (path, then) in &record.answers {
        assert_holds(&admin.get(path).await.expect(200), then, path);
    }
    let again = place_with_known_key(admin).await;
    assert!(again.is_replay());
    assert_eq!(again.body, record.stored_answer);
    let order = again.json();
    admin.with_token(text(&order["token"])).read(&order).await.expect(200);
    admin.with_token(&record.revoked_key).get("/v1/products").await.expect(401);
}

async fn assert_the_backlog_is_delivered(db: &Database, admin: &Client, record: &Record) {
    let (receiver, smtp) = (Receiver::start().await, SmtpServer::start(Security::Plain).await);
    // The dump's URLs name ports that were the writer's, so they change before any worker starts.
    for destination in admin.list("/v1/destinations").await {
        let path = format!("/v1/destinations/{}", text(&destination["id"]));
        if destination["kind"] == "webhook" {
            let url = format!("{}/{}", receiver.url(), text(&destination["name"]));
            admin.patch(&path, json!({"url": url})).await.expect(200);
        }
        for control in ["resume", "retry-now"] {
            admin.post(&format!("{path}/{control}"), json!({})).await.expect(200);
        }
    }
    admin.post("/v1/deliveries/replay", json!({"filter": {"state": "failed"}})).await.expect(200);

    let _worker = db.outboxd(&["worker"]).env("OUTBOXD_SMTP_URL", smtp.url()).start().await;

    eventually("the overdue reservation expires and the queue empties", async || {
        db.count("outbox_shop.orders WHERE expires_at < now()").await
            + db.count("outbox.queue").await
            == 0
    })
    .await;
    let requests = receiver.requests();
    let arrived: HashSet<_> =
        requests.iter().map(|request| (&request.path["/hook/".len()..], request.id())).collect();
    let mut mails = 0;
    for delivery in record.answers["/v1/deliveries?limit=1000"]["data"].as_array().unwrap() {
        let was_waiting = !matches!(text(&delivery["state"]), "delivered" | "discarded");
        match text(&delivery["destination_name"]) {
            "receipts" => mails += usize::from(was_waiting),
            name => assert_eq!(
                arrived.contains(&(name, text(&delivery["event_id"]))),
                was_waiting,
                "{delivery}"
            ),
        }
    }
    assert_eq!(smtp.mails().len(), mails);
    let to_warehouse = requests.iter().find(|request| request.path == "/hook/warehouse").unwrap();
    assert!(to_warehouse.is_signed_with(&record.signing_secret));
}

/// A later release may add members to an object, but must keep those that it had.
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(members)) => {
            members
                .iter()
                .for_each(|(name, then)| assert_holds(&now[name], then, &format!("{path}.{name}")));
        }
        // 0.1.0 showed the default as an empty list.
        (_, Value::Array(then)) if then.is_empty() && path.ends_with(".event_types") => {
            assert_eq!(now, &json!(["*"]), "{path}");
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

/// Plain statements that any supported server takes, without psql.
fn dump(db: &Database, what: &str) -> String {
    let mut pg_dump = Command::new(outboxd_embedded::find_program("pg_dump").unwrap());
    let output = pg_dump.args(["--no-owner", what, "--dbname", db.url()]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let left_out = ["--", "\\restrict", "\\unrestrict", "SET transaction_timeout"];
    let sql = String::from_utf8(output.stdout).unwrap();
    let kept = sql
        .lines()
        .filter(|line| !line.is_empty() && !left_out.iter().any(|start| line.starts_with(start)));
    kept.flat_map(|line| [line, "\n"]).collect()
}
