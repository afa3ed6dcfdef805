//! `/metrics` of both roles, and the alert rules.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::Command;

use outboxd_tests::{
    App, Client, Database, Postgres, Process, Receiver, Reply, json, optional_program, order_of,
    text,
};

const METRICS: [(&str, &str); 1] = [("OUTBOXD_METRICS_LISTEN", "127.0.0.1:0")];

async fn scrape(process: &Process) -> String {
    let client = Client::new(&process.metrics_url());
    assert_eq!(client.get("/healthz").await.status, 200);
    client.get("/metrics").await.body
}

/// By name and labels, less the `outboxd_` and the quotes.
async fn samples(process: &Process) -> BTreeMap<String, f64> {
    let page = scrape(process).await.replace('"', "");
    let lines = page.lines().filter_map(|line| line.strip_prefix("outboxd_")?.rsplit_once(' '));
    lines.map(|(series, value)| (series.to_owned(), value.parse().unwrap())).collect()
}

/// One order that is placed, repeated and delivered on the second attempt, and one that is refused.
async fn after_a_little_of_everything() -> (App, Process) {
    let app = App::start_with(&METRICS).await;
    let (receiver, worker) = (Receiver::start().await, app.worker_with(&METRICS).await);
    receiver.next(Reply::status(500));
    app.webhook(&receiver, json!({"name": "partner", "retry": {"first_delay_ms": 10}})).await;
    app.product("MUG", 100, 1).await;
    for (key, status) in [("first", 201), ("first", 201), ("second", 409)] {
        app.backend.post("/v1/orders", order_of(&[("MUG", 1)])).key(key).await.expect(status);
    }
    app.wait_for_deliveries("state=delivered", 1).await;
    (app, worker)
}

#[tokio::test]
async fn each_role_counts_its_own_work() {
    let (app, worker) = after_a_little_of_everything().await;

    let (api, worker) = (samples(&app.api).await, samples(&worker).await);

    for (series, in_api, in_worker) in [
        ("orders_total{outcome=placed}", 1.0, 0.0),
        ("orders_total{outcome=refused}", 1.0, 0.0),
        ("idempotent_replays_total", 1.0, 0.0),
        ("http_requests_total{route=/v1/orders,status=503}", 0.0, 0.0),
        ("attempts_total{destination=partner,outcome=delivered}", 0.0, 1.0),
        ("attempts_total{destination=partner,outcome=retry}", 0.0, 1.0),
        ("attempts_total{destination=partner,outcome=failed}", 0.0, 0.0),
        ("workers", 1.0, 1.0),
    ] {
        assert_eq!((api[series], worker[series]), (in_api, in_worker), "{series}");
    }
    assert_eq!(api["http_requests_total{route=/v1/orders,status=201}"], 2.0);
    assert_eq!(api["http_request_duration_seconds_count{route=/v1/orders}"], 3.0);
    assert_eq!(worker["attempt_duration_seconds_count{kind=webhook}"], 2.0);
    assert_eq!(worker["delivery_lag_seconds_count{kind=webhook}"], 1.0);
}

#[tokio::test]
async fn the_api_reports_the_backlog_with_no_worker_until_the_destination_is_deleted() {
    let (app, receiver) = (App::start_with(&METRICS).await, Receiver::start().await);
    let destination = app.webhook(&receiver, json!({"name": "partner"})).await;
    let path = format!("/v1/destinations/{}", text(&destination["id"]));
    app.publish("invoice.paid", None, json!({})).await;
    app.admin.post(&format!("{path}/pause"), json!({})).await.expect(200);
    app.db.execute("UPDATE outbox.queue SET published_at = now() - interval '1 hour'").await;

    let waiting = samples(&app.api).await;
    assert_eq!((waiting["workers"], waiting["backlog{destination=partner}"]), (0.0, 1.0));
    assert_eq!(waiting["destination_paused{destination=partner}"], 1.0);
    assert_eq!(waiting["orders_total{outcome=placed}"], 0.0);
    assert!(waiting["oldest_waiting_seconds{destination=partner}"] >= 3600.0);

    assert_eq!(app.admin.delete(&format!("{path}?discard=true")).await.status, 204);
    assert!(!samples(&app.api).await.contains_key("backlog{destination=partner}"));
}

#[tokio::test]
async fn no_client_can_add_a_series() {
    let app = App::start_with(&METRICS).await;
    let ask = async |word: String| {
        for path in [format!("/{word}"), format!("/v1/products/{word}"), format!("/console/{word}")]
        {
            app.storefront.get(&path).await;
            app.storefront.call(&word.to_uppercase(), &path).await;
        }
    };
    ask("first".into()).await;
    let before = samples(&app.api).await;

    for number in 0..10 {
        ask(format!("other{number}")).await;
    }

    assert!(samples(&app.api).await.keys().eq(before.keys()));
}

#[tokio::test]
async fn a_scrape_says_when_the_database_is_away() {
    let mut server = Postgres::throwaway().await.unwrap();
    let db = Database::migrated_on(&server).await;
    let worker = db.outboxd(&["worker"]).envs(&METRICS).start().await;
    assert_eq!(samples(&worker).await["database_up"], 1.0);

    server.crash().await.unwrap();

    let away = samples(&worker).await;
    assert_eq!((away["database_up"], away.get("workers")), (0.0, None));
}

#[tokio::test]
async fn promtool_accepts_both_roles_and_the_rules_and_manual_name_what_they_export() {
    let Some(promtool) = optional_program("promtool") else { return };
    let succeeds = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    succeeds(Command::new(&promtool).args(["check", "rules", "deploy/alerts.yml"]));
    succeeds(Command::new(&promtool).args(["test", "rules", "deploy/alerts.test.yml"]));

    let (app, worker) = after_a_little_of_everything().await;
    app.webhook(&Receiver::start().await, json!({"name": r#"a "quoted" \ name"#})).await;
    let pages = [scrape(&app.api).await, scrape(&worker).await];
    for page in &pages {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, page).unwrap();
        succeeds(
            Command::new(&promtool).args(["check", "metrics"]).stdin(File::open(&file).unwrap()),
        );
    }
    let named = [include_str!("../../deploy/alerts.yml"), include_str!("../../docs/monitoring.md")]
        .concat();
    let words = named.split(|character: char| !character.is_alphanumeric() && character != '_');
    for name in words.filter(|word| word.starts_with("outboxd_")) {
        assert!(pages.concat().contains(&format!("# HELP {name} ")), "{name} is not exported");
    }
}
