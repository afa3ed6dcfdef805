//! Writes this release's files in `releases/`. Run it once for each release, and never for a published one:
//! `cargo test --test suite upgrade::write -- --ignored`

use std::collections::BTreeMap;
use std::fs;

use outboxd_tests::{App, Receiver, Reply, Value, eventually, json, text};

use super::{Record, dump, place_with_known_key, releases};

#[tokio::test]
#[ignore = "it writes files that are committed"]
async fn this_release_is_dumped_with_every_kind_of_row() {
    let app = App::start_with(&[("OUTBOXD_RESERVATION_TTL", "1s")]).await;
    let receiver = Receiver::start().await;
    let signing_secret = add_destinations(&app, &receiver).await;
    let worker = app.worker().await;
    add_orders(&app).await;
    let stored_answer = place_with_known_key(&app.admin).await.body;
    add_deliveries(&app, &receiver).await;
    worker.kill().await;
    app.storefront.place(&[("mug", 1)]).fresh_key().await.expect(201);
    let revoked_key = add_access(&app).await;
    // From here on, time changes nothing that the API shows.
    app.wait_for_deliveries("state=delivering", 0).await;

    let tables =
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE 'outbox%'";
    for table in app.db.column::<String>(tables).await {
        assert!(app.db.count(&table).await > 0, "{table} has no row to dump");
    }
    assert_eq!(app.db.count("(SELECT DISTINCT state FROM outbox.deliveries) states").await, 5);
    let admin_key = app.db.token("admin").to_owned();
    let record = Record {
        admin_key,
        revoked_key,
        signing_secret,
        stored_answer,
        answers: read_all(&app).await,
    };
    let file = |extension| releases().join(format!("{}.{extension}", env!("CARGO_PKG_VERSION")));
    fs::write(file("json"), serde_json::to_string_pretty(&record).unwrap() + "\n").unwrap();
    fs::write(file("sql"), dump(&app.db, "--inserts")).unwrap();
}

/// Returns the warehouse's secret.
async fn add_destinations(app: &App, receiver: &Receiver) -> String {
    let post = async |destination: &Value, verb: &str| {
        let path = format!("/v1/destinations/{}/{verb}", text(&destination["id"]));
        app.admin.post(&path, json!({})).await.expect(200)
    };
    let warehouse = json!({"name": "warehouse", "event_types": ["order.*", "invoice.*"], "timeout_ms": 60_000,
        "headers": {"Authorization": "Bearer sample"}, "retry": {"max_attempts": 2, "first_delay_ms": 1}});
    let rotated = post(&app.webhook(receiver, warehouse).await, "rotate-secret").await;
    let ledger = json!({"name": "ledger", "event_types": ["order.fulfilled", "outboxd.*"], "ordered": false,
        "method": "PUT", "body": "{\"event\": \"{{ id }}\"}", "rate_per_second": 100});
    post(&app.webhook(receiver, ledger).await, "pause").await;
    let down = json!({"name": "down", "event_types": ["refund.*"], "breaker_threshold": 1,
        "retry": {"first_delay_ms": 3_600_000}});
    app.webhook(receiver, down).await;
    let receipts = json!({"name": "receipts", "kind": "email", "event_types": ["order.confirmed"],
        "from": "Shop <shop@example.com>", "to": "{{ data.customer.email }}", "subject": "Order {{ data.id }}",
        "text": "Thank you.", "html": "<p>Thank you.</p>"});
    app.admin.post("/v1/destinations", receipts).await.expect(201);

    let retired =
        app.webhook(receiver, json!({"name": "retired", "event_types": ["retired.*"]})).await;
    app.publish("retired.early", None, json!({})).await;
    let deleted =
        app.admin.delete(&format!("/v1/destinations/{}?discard=true", text(&retired["id"]))).await;
    assert!(deleted.status < 300, "{deleted:?}");
    text(&rotated["secret"]).to_owned()
}

async fn add_orders(app: &App) {
    app.product("mug", 1200, 100).await;
    let mut order = outboxd_tests::order_of(&[("mug", 2)]);
    order["charges"] = json!([{"label": "Shipping", "amount": 490}]);
    order["shipping_address"] = json!({"city": "Zürich"});
    order["metadata"] = json!({"gift": true});
    for steps in [&["confirm"][..], &["confirm", "fulfill"], &["cancel"]] {
        let placed = app.backend.post("/v1/orders", order.clone()).fresh_key().await.expect(201);
        for step in steps {
            app.backend.step(&placed, step, json!({})).await.expect(200);
        }
    }
    app.backend.place(&[("mug", 1000)]).fresh_key().await.problem(409, "out_of_stock");
}

/// One failed with one held behind it, one waiting for its retry, and one being sent.
async fn add_deliveries(app: &App, receiver: &Receiver) {
    app.wait_for_deliveries("state=delivered", 8).await;
    receiver.always(Reply::status(500).body("out of order"));
    app.publish("invoice.sent", Some("invoice-42"), json!({"invoice": 42})).await;
    app.db
        .execute(r#"SELECT outbox.publish('invoice.paid', '{ "invoice" : 42.0 }', 'invoice-42')"#)
        .await;
    app.publish("refund.made", None, json!([1, 2])).await;
    app.publish("unheard.of", None, json!("by anyone")).await;
    app.wait_for_deliveries("state=failed", 1).await;
    app.wait_for_deliveries("state=held", 1).await;
    eventually("a destination is down", async || {
        app.db.count("outbox.gates WHERE down_since IS NOT NULL").await == 1
    })
    .await;
    receiver.always(Reply::hang());
    app.publish("invoice.sent", Some("invoice-43"), json!({"invoice": 43})).await;
    app.wait_for_deliveries("state=delivering", 1).await;
}

/// Returns a key that has been revoked.
async fn add_access(app: &App) -> String {
    let key = app
        .db
        .outboxd(&["keys", "create", "--role", "backend", "--name", "revoked"])
        .run()
        .await
        .ok();
    app.db.outboxd(&["keys", "revoke", "revoked"]).run().await.ok();
    let sql = "INSERT INTO outbox.console_sessions
               SELECT sha256('a session'), id, now() + interval '12 hours' FROM outbox.api_keys WHERE name = 'operator';
               -- The writer's host and account are nobody's business.
               UPDATE outbox.workers SET name = 'host:1';
               UPDATE outbox.audit SET actor = 'someone (command line)' WHERE actor LIKE '%(command line)'";
    app.db.execute(sql).await;
    key
}

async fn read_all(app: &App) -> BTreeMap<String, Value> {
    let mut answers = BTreeMap::new();
    for list in [
        "products",
        "products/mug/adjustments",
        "orders",
        "events",
        "destinations",
        "deliveries",
        "audit",
    ] {
        let path = format!("/v1/{list}?limit=1000");
        let page = app.admin.get(&path).await.expect(200);
        for delivery in page["data"].as_array().unwrap().iter().filter(|_| list == "deliveries") {
            let path = format!("/v1/deliveries/{}", text(&delivery["id"]));
            answers.insert(path.clone(), app.admin.get(&path).await.expect(200));
        }
        answers.insert(path, page);
    }
    answers
}
