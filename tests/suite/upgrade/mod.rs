//! Every release must open the data of every earlier one. `releases/` has, for each, a dump and what
//! the API then said about it.

mod write;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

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

#[tokio::test]
async fn the_data_of_every_release_migrates_reads_back_and_is_delivered() {
    let files = fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path());
    let dumps: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "sql")).collect();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let record = fs::read_to_string(dump.with_extension("json")).unwrap();
        let record: Record = serde_json::from_str(&record).unwrap();
        let db = Database::empty().await;
        db.execute(&fs::read_to_string(&dump).unwrap()).await;

        db.outboxd(&["migrate"]).run().await.ok();

        let api = db.outboxd(&["api"]).start().await;
        let admin = Client::new(&api.url()).with_token(&record.admin_key);
        assert_it_reads_back(&admin, &record).await;
        assert_the_backlog_is_delivered(&db, &admin, &record).await;
        admin.place(&[("mug", 1)]).fresh_key().await.expect(201);
        db.outboxd(&["verify"]).run().await.ok();
    }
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
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}
