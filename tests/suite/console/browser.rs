use outboxd_tests::{App, Browser, Gate, Receiver, Reply, eventually, json};

use super::{HOSTILE, Outage, audited, delivery_page};

async fn log_in(app: &App, role: &str) -> Option<Browser> {
    let browser = Browser::start().await?;
    browser.goto(&format!("{}/console", app.api.url())).await;
    browser.fill("#key", app.db.token(role)).await;
    browser.press("Log in").await;
    browser.wait_for_text("h1", "Overview").await;
    Some(browser)
}

#[tokio::test]
async fn an_operator_finds_a_failure_replays_it_and_sees_it_delivered() {
    let Outage { app, receiver, worker: _worker, .. } = Outage::of(1).await;
    let Some(browser) = log_in(&app, "operator").await else { return };

    browser.press("Failures").await;
    browser.wait_for_text("h1", "Failures").await;
    browser.wait_for_text(".cause", "HTTP 404").await;
    browser.press("1 failed").await;
    browser.click("a.row.mono").await;
    browser.wait_for_text("#attempts", "no such hook").await;
    let gate = Gate::default();
    receiver.always(Reply::ok().after(&gate));
    browser.press("Replay").await;
    browser.wait_for_text("#notice", "Replayed").await;
    gate.open();

    browser.wait_for_text("h1", "delivered").await;
    let requests = receiver.requests();
    assert_eq!((requests.len(), requests[0].id()), (2, requests[1].id()));
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn an_admin_mends_a_wrong_url_and_replays_what_it_cost() {
    let Outage { app, worker: _worker, .. } = Outage::of(5).await;
    let Some(browser) = log_in(&app, "admin").await else { return };
    let right = Receiver::start().await;

    browser.wait_for_text(".trouble", "The URL is probably wrong.").await;
    browser.press("Edit").await;
    browser.fill("[name=url]", &right.url()).await;
    browser.press("Save").await;
    browser.press("Replay these").await;
    browser.wait_for_text("h1", "Replay 5 deliveries?").await;
    browser.click("#confirm").await;
    browser.wait_for_text("h1", "healthy").await;

    right.wait_for(5).await;
    assert_eq!(audited(&app, "deliver").await, ["deliveries.replay"]);
    let changed =
        "SELECT detail ->> 'changed' FROM outbox.audit WHERE action = 'destination.update'";
    assert_eq!(app.db.value::<String>(changed).await, r#"["url"]"#);
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn the_overview_refreshes_itself_until_its_key_is_revoked() {
    let Outage { app, receiver, worker: _worker, .. } = Outage::of(0).await;
    let Some(browser) = log_in(&app, "operator").await else { return };
    browser.wait_for_text("main", "Every destination is healthy").await;

    receiver.always(Reply::status(500).body(HOSTILE));
    app.publish("invoice.paid", None, json!({})).await;
    assert_eq!(browser.text(".cause samp").await, HOSTILE);

    app.db.outboxd(&["keys", "revoke", app.db.token("operator")]).run().await.ok();
    browser.find("#key").await;
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn the_console_works_by_keyboard_and_fits_a_phone() {
    let outage = Outage::of(1).await;
    let Some(browser) = log_in(&outage.app, "admin").await else { return };
    let type_keys = async |keys| browser.page.active_element().await.unwrap().send_keys(keys).await;
    const ENTER: &str = "\u{e007}";

    for keys in ["/", "invoice-0", ENTER] {
        type_keys(keys).await.unwrap();
    }
    browser.wait_for_text("h1", "Deliveries").await;
    let loaded = async || browser.run("return document.readyState").await == "complete";
    eventually("the script has loaded", loaded).await;
    for keys in ["j", ENTER] {
        type_keys(keys).await.unwrap();
    }
    browser.wait_for_text("#payload", r#""invoice": 0"#).await;

    browser.resize(360, 740).await;
    let (delivery, destination) = (delivery_page(&outage.failed[0]), outage.destination_page());
    let lists = ["/console", "/console/deliveries", "/console/destinations/new", "/console/audit"];
    for path in lists.into_iter().chain([&*delivery, &*destination]) {
        browser.goto(&format!("{}{path}", outage.app.api.url())).await;
        let overflows =
            "const root = document.documentElement; return root.scrollWidth > root.clientWidth";
        assert_eq!(browser.run(overflows).await, false, "{path}");
    }
}
