use std::collections::BTreeSet;

use outboxd_tests::{App, Receiver, Reply, json, text};

use super::{HOSTILE, Outage, Session, assert_says, between, delivery_page, query};

fn links(page: &str) -> impl Iterator<Item = String> {
    let links = page.split("href=\"").skip(1).map(|rest| between(rest, "", "\""));
    links.map(|link| link.replace("&amp;", "&").replace("&#38;", "&"))
}

/// Follows every link once for each path, and checks what must hold on every page.
async fn crawl(app: &App, session: &Session) -> Vec<String> {
    let (mut seen, mut pages) = (BTreeSet::new(), Vec::new());
    let mut wanted = vec!["/console".to_owned()];
    while let Some(link) = wanted.pop() {
        let path = link.split('?').next().unwrap();
        if link == "#main" || path.contains('.') || !seen.insert(path.to_owned()) {
            continue;
        }
        assert!(link.starts_with("/console"), "{link}");
        let response = session.get(&link).await;
        if let Some(location) = response.header("location") {
            wanted.push(location.to_owned());
            continue;
        }
        assert_eq!(response.status, 200, "{link}: {}", response.body);
        let policy = response.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert!(policy.contains("frame-ancestors 'none'"));
        assert_eq!(response.header("cache-control"), Some("no-store"));
        for forbidden in ["<img src=x", "\"'", " style=", "<style", "<script>"] {
            assert!(!response.body.contains(forbidden), "{link} has {forbidden}");
        }
        let stranger = app.anonymous.get(&link).await;
        assert!(stranger.header("location").unwrap().starts_with("/console/login"), "{link}");
        wanted.extend(links(&response.body));
        pages.push(response.body);
    }
    pages
}

#[tokio::test]
async fn every_page_answers_and_shows_hostile_text_as_text() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let _worker = app.worker().await;
    receiver.always(Reply::status(500).body(HOSTILE));
    let body = json!(HOSTILE).to_string();
    app.webhook(&receiver, json!({"name": HOSTILE, "body": body, "retry": {"max_attempts": 1}}))
        .await;
    let product = json!({"name": HOSTILE, "price": 100, "currency": "EUR"});
    app.backend.put("/v1/products/mug", product).await.expect(201);
    let stock = json!({"delta": 5, "reason": HOSTILE});
    app.backend.post("/v1/products/mug/adjustments", stock).fresh_key().await.expect(201);
    let order = json!({
        "customer": {"email": "buyer17@example.com", "name": HOSTILE},
        "lines": [{"sku": "mug", "quantity": 1}],
        "metadata": {HOSTILE: HOSTILE},
    });
    app.backend.post("/v1/orders", order).fresh_key().await.expect(201);
    app.publish("invoice.paid", Some(HOSTILE), json!(HOSTILE)).await;
    app.wait_for_deliveries("state=failed", 2).await;
    let key = app.db.outboxd(&["keys", "create", "--role", "admin", "--name", HOSTILE]);
    let admin = Session::with_key(&app, &key.run().await.ok()).await;

    let pages = crawl(&app, &admin).await;

    assert!(pages.len() >= 18, "only {} pages were reached", pages.len());
    assert!(pages.iter().all(|page| page.contains("&#60;img src=x")));
    let echoed = admin.get(&format!("/console/deliveries?{}", query(&[("since", HOSTILE)]))).await;
    assert_eq!(echoed.status, 422);
    assert!(!echoed.body.contains("<img src=x"));
    assert_says(&echoed.body, "since: must be a time");
}

#[tokio::test]
async fn a_new_installation_says_what_to_do_next() {
    let app = App::start().await;
    let pages = crawl(&app, &Session::of(&app, "admin").await).await.concat();
    for things in ["destinations", "deliveries", "events", "orders", "products"] {
        assert_says(&pages, &format!("No {things} yet"));
    }
    assert_says(&pages, "No worker is running");
    assert_says(&pages, "Nothing is failing");
}

#[tokio::test]
async fn failures_are_grouped_by_cause_and_each_group_replays_only_its_own() {
    let Outage { app, receiver, worker: _worker, .. } = Outage::of(2).await;
    receiver.always(Reply::hang_up());
    app.publish("invoice.paid", None, json!({})).await;
    app.wait_for_deliveries("state=failed", 3).await;
    let operator = Session::of(&app, "operator").await;

    let page = operator.page("/console/failures").await;

    assert_says(&page, "HTTP 404 The URL is probably wrong. no such hook 2 failed Replay these");
    assert_says(&page, "Connection lost");
    let replays: Vec<_> = links(&page).filter(|link| link.contains("/replay")).collect();
    assert_says(&operator.page(&replays[0]).await, "Replay 2 deliveries?");
    assert_says(&operator.page(&replays[1]).await, "Replay 1 delivery?");
}

#[tokio::test]
async fn a_delivery_says_what_holds_it_back() {
    let outage = Outage::of(1).await;
    let app = &outage.app;
    let operator = Session::of(app, "operator").await;
    app.publish("invoice.sent", Some("invoice-0"), json!({})).await;
    let held = delivery_page(&app.wait_for_deliveries("state=held", 1).await[0]);
    let ahead = format!("{} (invoice.paid), which is failed", text(&outage.failed[0]["id"]));
    assert_says(&operator.page(&held).await, &ahead);

    app.db.execute("UPDATE outbox.gates SET down_since = now()").await;
    assert_says(&operator.page(&held).await, "down since");
    outage.worker.stop().await;
    assert_says(&operator.page(&held).await, "no worker is running");
    operator.act(&format!("{}/pause", outage.destination_page()), &[]).await;
    assert_says(&operator.page(&held).await, "paused: by");
}

#[tokio::test]
async fn one_box_finds_orders_events_deliveries_keys_and_customers() {
    let Outage { app, failed, .. } = Outage::of(1).await;
    app.product("mug", 1200, 10).await;
    let order = app.order(&[("mug", 2)]).await;
    app.backend.step(&order, "confirm", json!({})).await.expect(200);
    let operator = Session::of(&app, "operator").await;
    let (order, event) = (text(&order["id"]), text(&failed[0]["event_id"]));

    let cases = [
        (&*format!(" {} ", order.to_uppercase()), format!("/console/orders/{order}")),
        (event, format!("/console/events/{event}")),
        (text(&failed[0]["id"]), delivery_page(&failed[0])),
        ("invoice-0", "/console/deliveries?key=invoice-0".into()),
        ("buyer17@example.com", "/console/orders?email=buyer17%40example.com".into()),
    ];
    for (wanted, page) in cases {
        let found = operator.get(&format!("/console/search?{}", query(&[("q", wanted)]))).await;
        assert_eq!(found.header("location"), Some(&*page));
    }
    let timeline = operator.page(&format!("/console/orders/{order}")).await;
    assert_says(&between(&timeline, "order.created", "order.confirmed"), "partner 0 attempts");
    assert_says(&timeline, "24.00 USD");
    assert_says(&operator.page("/console/products").await, "12.00 USD 10 2 8");
}

#[tokio::test]
async fn lists_keep_their_filter_from_page_to_page() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    app.webhook(&receiver, json!({})).await;
    let publish = "SELECT outbox.publish('kind.k' || n % 2, '{}') FROM generate_series(1, 120) n";
    app.db.execute(publish).await;
    let operator = Session::of(&app, "operator").await;

    let first = operator.page("/console/deliveries?type=kind.k1&state=&key=").await;
    let second = operator.page(&links(&first).find(|link| link.contains("cursor")).unwrap()).await;

    assert_eq!([&first, &second].map(|page| page.matches(">kind.k1<").count()), [50, 10]);
    assert!(!second.contains("kind.k0") && !second.contains("Next page"));
}

#[tokio::test]
async fn among_many_destinations_the_one_in_trouble_comes_first() {
    let Outage { app, receiver, .. } = Outage::of(1).await;
    for number in 0..60 {
        app.webhook(&receiver, json!({"name": format!("client-{number:02}")})).await;
    }
    let operator = Session::of(&app, "operator").await;

    assert_says(&operator.page("/console").await, "1 of 61 destinations needs attention");
    let first = operator.page("/console/destinations").await;
    assert_says(&between(&first, "<tbody>", "</tr>"), "partner failing");
    let second = operator.page(&links(&first).find(|link| link.contains("cursor")).unwrap()).await;
    assert_eq!([&first, &second].map(|page| page.matches(">client-").count()), [49, 11]);
    let named = operator.page("/console/destinations?name=CLIENT-5").await;
    assert_eq!(named.matches(">client-").count(), 10);
}

#[tokio::test]
async fn what_names_nothing_is_a_page_that_says_so() {
    let app = App::start().await;
    let operator = Session::of(&app, "operator").await;
    let nil = "00000000-0000-0000-0000-000000000000";
    for section in ["deliveries", "events", "destinations", "orders", "nowhere"] {
        for id in [nil, "dlv_1_1", "%00"] {
            let response = operator.get(&format!("/console/{section}/{id}")).await;
            assert_eq!(response.status, 404, "{section}/{id}");
            assert_says(&response.body, "There is no such");
        }
    }
}
