//! The programs in `examples/`, and the page in `docs/orders.md`.

use outboxd_tests::*;
use standardwebhooks::Webhook;
use tokio::sync::Mutex;

#[path = "../../examples/publish.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod publish;

/// A database in which `publish.sql` has run, and the URL of that file's role.
async fn with_billing() -> (Database, String) {
    // A role belongs to the whole server, so only the first test creates it.
    static ROLE_EXISTS: Mutex<bool> = Mutex::const_new(false);
    let (db, mut exists) = (Database::migrated().await, ROLE_EXISTS.lock().await);
    let lines = include_str!("../../examples/publish.sql").lines();
    let lines: Vec<_> =
        lines.filter(|line| !(*exists && line.starts_with("CREATE ROLE"))).collect();
    db.execute(&lines.join("\n")).await;
    *exists = true;
    let url = db.url().replace("//postgres@", "//billing@");
    (db, url)
}

/// The events that `receiver.py` has printed, once there are `count`.
async fn printed_events(receiver: &Process, count: usize) -> Vec<Value> {
    eventually_some(&format!("the receiver prints {count} events"), async || {
        let stdout = receiver.stdout();
        let events = stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
        Some(events.collect::<Vec<_>>()).filter(|events| events.len() == count)
    })
    .await
}

#[tokio::test]
async fn the_receiver_prints_each_event_once_across_a_replay_and_a_rotation() {
    let Some(python) = optional_program("python3") else { return };
    let (app, placeholder) = tokio::join!(App::start(), Receiver::start());
    let destination = app.webhook(&placeholder, json!({})).await;
    let path = format!("/v1/destinations/{}", text(&destination["id"]));
    let args = ["examples/receiver.py", text(&destination["secret"]), "0"];
    let receiver = run_example(&python, &args, &[]);
    let url = receiver.printed("Listening on ").await;
    app.admin.patch(&path, json!({"url": url})).await.expect(200);
    let _worker = app.worker().await;

    let data = json!({"note": "Zoë \u{1b}[2J"});
    let first = app.publish("invoice.sent", Some("invoice-42"), data.clone()).await;
    let delivery = app.wait_for_deliveries("state=delivered", 1).await.remove(0);
    app.admin.post(&format!("{path}/rotate-secret"), json!({})).await.expect(200);
    let replay = format!("/v1/deliveries/{}/replay", text(&delivery["id"]));
    app.operator.post(&replay, json!({})).await.expect(200);
    let second = app.publish("invoice.paid", Some("invoice-42"), json!({})).await;

    let deliveries = app.wait_for_deliveries("state=delivered", 2).await;
    assert_eq!(pluck(&deliveries, "attempt_count"), json!([1, 2]));
    let events = printed_events(&receiver, 2).await;
    assert_eq!(pluck(&events, "id"), json!([first, second]));
    assert_eq!(events[0]["data"], data);
    assert!(!receiver.stdout().contains('\u{1b}'));
}

#[tokio::test]
async fn the_receiver_refuses_what_is_altered_stale_or_signed_with_another_secret() {
    let Some(python) = optional_program("python3") else { return };
    let secret = "whsec_c2VjcmV0";
    let receiver = run_example(&python, &["examples/receiver.py", secret, "0"], &[]);
    let sender = Client::new(&receiver.printed("Listening on ").await);
    let now = chrono::Utc::now().timestamp();

    for (secret, time, body, status) in [
        ("whsec_b3RoZXI=", now, json!(1), 401),
        (secret, now - 600, json!(1), 401),
        (secret, now, json!(2), 401),
        (secret, now, json!(1), 204),
    ] {
        let signature = Webhook::new(secret).unwrap().sign("event", time, b"1").unwrap();
        let call = sender.post("/", body).header("webhook-id", "event");
        let call = call.header("webhook-timestamp", &time.to_string());
        assert_eq!(call.header("webhook-signature", &signature).await.status, status);
    }
    assert_eq!(sender.post("/", json!(3)).await.status, 401);
    assert_eq!(printed_events(&receiver, 1).await, [json!(1)]);
}

#[tokio::test]
async fn the_python_publisher_commits_its_row_and_its_event_together() {
    let Some(python) = optional_python_with("psycopg") else { return };
    let (db, url) = with_billing().await;
    let pay = async |invoice| {
        let args = ["examples/publish.py", invoice, "9900"];
        run_example(&python, &args, &[("DATABASE_URL", &url)]).wait().await
    };

    pay("42").await.ok();
    assert!(pay("42").await.failure().contains("duplicate key"));
    db.execute("REVOKE EXECUTE ON FUNCTION outbox.publish FROM billing").await;
    assert!(pay("43").await.failure().contains("permission denied"));

    assert_eq!(db.column::<i64>("SELECT invoice FROM billing.payments").await, [42]);
    let events = "SELECT concat_ws(' ', type, key, data) FROM outbox.events";
    let expected = r#"invoice.paid invoice-42 {"invoice": 42, "amount": 9900}"#;
    assert_eq!(db.column::<String>(events).await, [expected]);
}

#[tokio::test]
async fn the_rust_publisher_commits_its_row_and_its_event_together() {
    let (db, url) = with_billing().await;
    let mut connection = Database::at(&url).connect().await;
    let mut pay = async |invoice| publish::record_payment(&mut connection, invoice, 9900).await;

    pay(42).await.unwrap();
    db.execute("ALTER TABLE billing.payments ADD UNIQUE (amount) DEFERRABLE INITIALLY DEFERRED")
        .await;
    let at_commit = pay(43).await.unwrap_err().to_string();
    db.execute("REVOKE EXECUTE ON FUNCTION outbox.publish FROM billing").await;
    let at_publish = pay(44).await.unwrap_err().to_string();

    assert!(at_commit.contains("duplicate key"), "{at_commit}");
    assert!(at_publish.contains("permission denied"), "{at_publish}");
    assert_eq!(db.column::<i64>("SELECT invoice FROM billing.payments").await, [42]);
    let events = "SELECT concat_ws(' ', type, key, data) FROM outbox.events";
    let expected = r#"invoice.paid invoice-42 {"amount":9900,"invoice":42}"#;
    assert_eq!(db.column::<String>(events).await, [expected]);
}

#[tokio::test]
async fn the_checkout_function_passes_its_tests_against_the_api() {
    let Some(node) = optional_program("node") else { return };
    let app = App::start().await;
    app.product("mug", 1200, 50).await;
    let env = [
        ("API", &*app.api.url()),
        ("STOREFRONT_KEY", app.db.token("storefront")),
        ("BACKEND_KEY", app.db.token("backend")),
    ];

    run_example(&node, &["examples/checkout.test.js"], &env).wait().await.ok();

    assert!(app.db.count("outbox_shop.orders").await > 0);
    app.verify().await;
}

#[tokio::test]
async fn the_page_in_the_docs_takes_an_order_from_another_origin() {
    let Some(browser) = Browser::start().await else { return };
    let site = Receiver::start().await;
    let origin = format!("http://localhost:{}", site.port());
    let app = App::with_mugs(&[("OUTBOXD_CORS_ORIGINS", &origin)]).await;
    let (_, page) = include_str!("../../docs/orders.md").split_once("```html\n").unwrap();
    let page = (page.split_once("```").unwrap().0)
        .replace("http://127.0.0.1:8080", &app.api.url())
        .replace("STOREFRONT_KEY", app.db.token("storefront"));
    site.script(move |request| match &*request.path {
        "/checkout.js" => Reply::ok()
            .header("content-type", "text/javascript")
            .body(include_str!("../../examples/checkout.js")),
        _ => Reply::ok().header("content-type", "text/html").body(page.clone()),
    });
    browser.goto(&origin).await;
    browser.fill("[name=email]", "ada@example.com").await;

    for (quantity, shown) in [("11", "mug has 10 available"), ("2", "for 2 is reserved")] {
        browser.fill("[name=quantity]", quantity).await;
        browser.press("Order mugs").await;
        browser.wait_for_text("#status", shown).await;
    }
    browser.page.refresh().await.unwrap();
    let order = &app.backend.list("/v1/orders").await[0];
    app.backend.step(order, "confirm", json!({"expected_total": 2400})).await.expect(200);

    browser.wait_for_text("#status", "is confirmed").await;
    assert_eq!(app.db.stock("mug").await, (10, 2));
}
