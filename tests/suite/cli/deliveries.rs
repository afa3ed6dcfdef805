use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use outboxd_tests::{App, Receiver, Reply, Value, json, pluck, text};

use super::{CommandLine, assert_refused, assert_says, fail, publish, with_partner};

#[tokio::test]
async fn a_failed_delivery_is_found_read_and_replayed() {
    let app = App::start().await;
    let (receiver, _worker) = (Receiver::start().await, app.worker().await);
    receiver.next(Reply::status(500).body("out of \u{1b}[2Jorder"));
    app.webhook(&receiver, json!({"name": "partner", "retry": {"max_attempts": 1}})).await;
    let event = app.publish("invoice.paid", Some("invoice-42"), json!("\u{9b}2J\u{202e}")).await;
    let failed = app.wait_for_deliveries("state=failed", 1).await;
    let id = text(&failed[0]["id"]);

    let list = app.db.run("deliveries list --state failed").await.ok();
    assert_says(&list, &format!("{id} partner invoice.paid invoice-42 failed 1 500"));
    let shown = app.db.run(&format!("deliveries show {id}")).await.ok();
    assert_says(&shown, "500 out of");
    assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown:?}");
    assert_eq!(
        app.db.run(&format!("deliveries show {id} --json")).await.json(),
        app.operator.get(&format!("/v1/deliveries/{id}")).await.json()
    );

    app.db.run(&format!("deliveries replay {id}")).await.ok();

    app.wait_for_deliveries("state=delivered", 1).await;
    assert_eq!(receiver.requests()[1].id(), event);
}

#[tokio::test]
async fn each_filter_finds_what_it_finds_over_http() {
    let app = App::on(with_partner().await, &[]).await;
    let other = "destinations create --name other --url http://127.0.0.1:9/ --json";
    let other = app.db.run(other).await.json();
    let other = text(&other["id"]);
    publish(&app.db, 3).await;
    let event = app.publish("invoice.sent", None, json!({})).await;
    fail(&app.db, "event_seq = 1 AND destination = 1").await;

    for (flag, value, count) in [
        ("state", "failed", 1),
        ("destination", other, 4),
        ("type", "invoice.sent", 2),
        ("key", "key-2", 2),
        ("event", &event, 2),
        ("last-status", "404", 1),
        ("last-error", "status", 1),
        ("since", "2h", 8),
        ("since", "2999-01-01", 0),
        ("until", "2h", 0),
        ("limit", "3", 3),
        ("cursor", "dlv_2_1", 2),
    ] {
        let page = app.db.run(&format!("deliveries list --json --{flag} {value}")).await.json();
        let path = format!("/v1/deliveries?{}={value}", flag.replace('-', "_"));
        assert_eq!(page, app.operator.get(&path).await.json(), "--{flag}");
        assert_eq!(page["data"].as_array().unwrap().len(), count, "--{flag}");
    }
    let by_name = app.db.run("deliveries list --destination OTHER --limit 1").await;
    assert_says(&by_name.stdout, "dlv_4_2 other");
    assert_says(&by_name.stderr, "--cursor dlv_4_2");
}

#[tokio::test]
async fn of_several_ids_those_that_can_be_changed_are() {
    let db = with_partner().await;
    publish(&db, 3).await;
    fail(&db, "event_seq <> 2").await;

    let counted = db.run("deliveries replay dlv_1_1 dlv_3_1 --dry-run --json").await.json();
    assert_eq!(counted, json!({"count": 2}));
    assert_refused(db.run("deliveries replay dlv_2_1 --dry-run").await, "it is pending");
    assert_eq!(db.count("outbox.queue WHERE state = 'failed'").await, 2);

    let output = db.run("deliveries replay dlv_1_1 dlv_2_1 dlv_3_1").await;
    assert_refused(output, "dlv_2_1: The delivery is pending");
    assert_eq!(db.count("outbox.queue WHERE state = 'pending'").await, 3);
    assert_eq!(db.run("deliveries discard dlv_2_1 --json").await.json()["state"], "discarded");
}

#[tokio::test]
async fn an_export_has_one_line_for_each_delivery_whatever_its_payload() {
    let db = with_partner().await;
    publish(&db, 1100).await;
    db.execute(
        r#"SELECT outbox.publish('large', to_json(repeat('x', 1000000))) FROM generate_series(1, 12);
           SELECT outbox.publish('spaced', E'{\r\n"n": 100000000000000000000001}')"#,
    )
    .await;
    fail(&db, "event_seq = 1").await;

    let export = db.run("deliveries export").await.ok();

    let lines: Vec<Value> =
        export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let ids: Vec<_> = (1..=1113).rev().map(|seq| format!("dlv_{seq}_1")).collect();
    assert_eq!(pluck(&lines, "id"), json!(ids));
    assert!(export.contains("100000000000000000000001"));
    assert_eq!(text(&lines[1]["payload"]).len(), 1_000_000);
    assert_eq!(lines[1112]["attempts"][0]["status"], 404);
    assert_eq!(db.run("deliveries export --state failed").await.json(), lines[1112]);
}

#[tokio::test]
async fn a_reader_that_leaves_ends_the_output_quietly() {
    let db = with_partner().await;
    publish(&db, 1000).await;
    let mut export = Command::new(env!("CARGO_BIN_EXE_outboxd"));
    export.args(["deliveries", "export", "--database-url", db.url()]).env_clear();
    let mut export = export.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    let first = BufReader::new(export.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let output = export.wait_with_output().unwrap();
    assert!(first.contains("dlv_1000_1"));
    assert_eq!((output.status.code(), &*output.stderr), (Some(141), &b""[..]));
}

#[tokio::test]
async fn an_export_of_large_payloads_has_each_delivery_once() {
    let db = with_partner().await;
    db.execute("SELECT outbox.publish('scan.made', to_json(repeat(md5(n::text), 32000))) FROM generate_series(1, 70) n").await;

    let lines = db.run("deliveries export").await.ok();

    let ids: Vec<_> = lines.lines().map(|line| line.split('"').nth(3).unwrap()).collect();
    assert_eq!(ids, Vec::from_iter((1..=70).rev().map(|seq| format!("dlv_{seq}_1"))));
}
