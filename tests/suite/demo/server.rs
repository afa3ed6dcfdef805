use outboxd_tests::*;

use super::Demo;

impl Demo {
    /// Waits until the demo's state lists `count` of `what`, and returns them, newest first.
    async fn received(&self, what: &str, count: usize) -> Vec<Value> {
        eventually_some(&format!("the demo has {count} {what}"), async || {
            let state = self.visitor.get("/demo/state").await.expect(200);
            state[what].as_array().filter(|found| found.len() == count).cloned()
        })
        .await
    }

    async fn pay(&self, order: &Value, amount: i64) -> Response {
        self.visitor.post("/demo/payments", json!({"order": order["id"], "amount": amount})).await
    }
}

#[tokio::test]
async fn the_demo_uses_neither_the_real_database_nor_the_real_mail_server() {
    let (real, smtp) = (Database::empty().await, SmtpServer::start(Security::Plain).await);
    let demo =
        Demo::start(&[("DATABASE_URL", real.url()), ("OUTBOXD_SMTP_URL", &smtp.url())]).await;
    let order = demo.admin.place(&[("mug", 2)]).fresh_key().await.expect(201);

    demo.pay(&order, 1).await.problem(409, "total_mismatch");
    demo.pay(&order, 3600).await.expect(200);

    let mail = &demo.received("mails", 1).await[0];
    assert_eq!(mail["to"], "ada@example.com");
    assert!(text(&mail["text"]).contains("2 × Stoneware mug"), "{mail}");
    assert_eq!(smtp.connections(), 0);
    assert_eq!(real.count("pg_namespace WHERE nspname LIKE 'outbox%'").await, 0);
}

#[tokio::test]
async fn the_demo_leaves_no_database_behind() {
    let demo = Demo::start(&[]).await;
    let folder: String = demo.db.value("SHOW data_directory").await;
    assert!(std::fs::exists(&folder).unwrap());

    demo.process.stop().await;

    assert!(!std::fs::exists(&folder).unwrap());
}

#[tokio::test]
async fn the_demo_refuses_to_listen_beyond_loopback() {
    for setting in ["OUTBOXD_LISTEN", "OUTBOXD_METRICS_LISTEN"] {
        let refusal = Outboxd::new(&["serve", "--demo"]).env(setting, "0.0.0.0:0").run().await;
        let refusal = refusal.failure();
        assert!(refusal.contains("loopback only") && refusal.contains(setting), "{refusal}");
    }
}

#[tokio::test]
async fn the_warehouse_refuses_unsigned_webhooks_and_drops_repeats() {
    let demo = Demo::start(&[]).await;
    demo.admin.place(&[("mug", 1)]).fresh_key().await.expect(201);
    let event = demo.received("webhooks", 1).await.remove(0);

    assert_eq!(demo.visitor.post("/demo/warehouse/webhooks", event).await.status, 401);
    let delivered = eventually_some("the delivery is recorded", async || {
        demo.admin.list("/v1/deliveries?state=delivered").await.pop()
    });
    let replay = format!("/v1/deliveries/{}/replay", text(&delivered.await["id"]));
    demo.admin.post(&replay, json!({})).await.expect(200);

    let webhooks = demo.received("webhooks", 2).await;
    assert_eq!(pluck(&webhooks, "reaction"), json!(["repeat", "accepted"]));
}

#[tokio::test]
async fn none_of_the_demo_is_there_without_the_flag() {
    let (demo, db) = tokio::join!(Demo::start(&[]), Database::migrated());
    let (serve, api) = tokio::join!(db.outboxd(&["serve"]).start(), db.outboxd(&["api"]).start());

    for (method, path) in [
        ("GET", "/demo"),
        ("GET", "/demo/"),
        ("GET", "/demo/shop.js"),
        ("GET", "/demo/state"),
        ("POST", "/demo/payments"),
        ("PUT", "/demo/warehouse"),
        ("POST", "/demo/warehouse/webhooks"),
    ] {
        assert_ne!(demo.visitor.call(method, path).await.status, 404, "{path}");
        for process in [&serve, &api] {
            Client::new(&process.url()).call(method, path).await.problem(404, "not_found");
        }
    }
    assert_eq!(db.count("outbox_shop.products").await + db.count("outbox.destinations").await, 0);
}
