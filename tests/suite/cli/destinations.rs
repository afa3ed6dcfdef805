use outboxd_tests::{App, Database, Receiver, Reply, json, text};

use super::{CommandLine, assert_refused, assert_says, publish, with_partner};

#[tokio::test]
async fn flags_become_fields_and_the_json_is_the_apis() {
    let app = App::start().await;
    let create = "destinations create --json --name partner --url http://127.0.0.1:9/hook \
        --event-types order.*,invoice.paid --header X-A:hidden --header X-B:hidden --timeout 2S --unordered \
        --max-in-flight 3 --rate-per-second 0.5 --breaker-threshold off --max-attempts 4 --first-delay 50ms";
    let created = app.db.run(create).await.json();
    let update = "destinations update PARTNER --json --remove-header x-a --rate-per-second off --max-delay 1m";
    let updated = app.db.run(update).await.json();

    assert_eq!(created["rate_per_second"], 0.5);
    for (field, value) in [
        ("event_types", json!(["order.*", "invoice.paid"])),
        ("timeout_ms", json!(2000)),
        ("ordered", json!(false)),
        ("max_in_flight", json!(3)),
        ("rate_per_second", json!(null)),
        ("breaker_threshold", json!(null)),
        ("retry", json!({"max_attempts": 4, "first_delay_ms": 50, "max_delay_ms": 60_000})),
    ] {
        assert_eq!(updated[field], value, "{field}");
    }
    assert_eq!(Vec::from_iter(updated["headers"].as_object().unwrap().keys()), ["X-B"]);
    let id = text(&created["id"]);
    assert_eq!(updated, app.admin.get(&format!("/v1/destinations/{id}")).await.json());
    assert_eq!(app.db.run(&format!("destinations show {id} --json")).await.json(), updated);
    let listed = app.db.run("destinations list --json").await.json();
    assert_eq!(listed, app.admin.get("/v1/destinations").await.json());

    assert_says(&app.db.run("destinations list").await.ok(), "partner webhook healthy order.*,");
    let shown = app.db.run("destinations show partner").await.ok();
    assert_says(&shown, "retry.max_attempts 4");
    assert!(!shown.contains("hidden") && !shown.contains("whsec_"), "{shown}");
}

#[tokio::test]
async fn a_definition_comes_from_a_file_or_standard_input_and_flags_override_it() {
    let db = Database::migrated().await;
    let definition = "\u{feff}{\"name\": \"receipts\", \"kind\": \"email\", \"from\": \"shop@example.com\",\r\n\
        \"to\": \"{{ data.customer.email }}\", \"subject\": \"Hi\", \"text\": \"Thanks\", \"retry\": {\"max_attempts\": 2}}";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, definition).unwrap();

    db.outboxd(&["destinations", "create", "--file", file.path().to_str().unwrap()])
        .run()
        .await
        .ok();
    let second = db.command("destinations create --file - --name second --first-delay 2s --json");
    let second = second.stdin(definition).run().await.json();

    assert_eq!(second["retry"]["max_attempts"], 2);
    assert_eq!(second["retry"]["first_delay_ms"], 2000);
    let names: Vec<String> = db.column("SELECT name FROM outbox.destinations ORDER BY 1").await;
    assert_eq!(names, ["receipts", "second"]);
    assert_says(&db.run("destinations test receipts --dry-run").await.ok(), "subject Hi");
}

#[tokio::test]
async fn a_bad_definition_is_refused_in_one_line_that_names_the_cause() {
    let db = Database::migrated().await;
    for (arguments, input, complaint) in [
        ("--file -", "{\"name\": \"a\",\n}", "line 2"),
        ("--file -", "[{}]", "must be a JSON object"),
        ("--file -", "", "no field was given"),
        ("--file -", &" ".repeat(1_100_000), "larger than"),
        ("--file - --max-attempts 1", r#"{"retry": 3}"#, "retry: must be an object"),
        ("--file - --name a --url http://127.0.0.1:9/", r#"{"ur\u001bl": 1}"#, r"ur\u{1b}l"),
        ("--file missing.json", "", "cannot read missing.json"),
        ("--name a", "", "url"),
        ("--name a --header token", "", "'Name: value'"),
        ("--name a --url http://127.0.0.1:9/ --allow-networks=", "", "OUTBOXD_ALLOW_NETWORKS"),
    ] {
        let create = db.command(&format!("destinations create {arguments}")).stdin(input);
        assert_refused(create.run().await, complaint);
    }
    assert_eq!(db.count("outbox.destinations").await, 0);
}

#[tokio::test]
async fn a_sample_is_signed_with_the_printed_secrets_and_its_fate_is_the_exit_code() {
    let (db, receiver) = (Database::migrated().await, Receiver::start().await);
    let created =
        db.run(&format!("destinations create --name partner --url {}", receiver.url())).await;
    let rotated = db.run("destinations rotate-secret partner").await;

    db.run("destinations test partner --dry-run").await.ok();
    db.run("destinations test partner --type invoice.paid --data [1]").await.ok();
    receiver.next(Reply::status(404).body("no such hook"));
    let refused = db.run("destinations test partner").await;

    let requests = receiver.requests();
    assert_eq!((requests.len(), &requests[0].json()["data"]), (2, &json!([1])));
    for printed in [created.ok(), rotated.ok()] {
        assert!(requests[0].is_signed_with(printed.rsplit(' ').next().unwrap()), "{printed}");
    }
    assert_eq!(refused.code, Some(1));
    assert_says(&refused.stdout, "no such hook");
}

#[tokio::test]
async fn retry_now_skips_the_wait() {
    let app = App::start().await;
    let (receiver, _worker) = (Receiver::start().await, app.worker().await);
    receiver.next(Reply::status(503));
    app.webhook(&receiver, json!({"name": "partner", "retry": {"first_delay_ms": 3_600_000}}))
        .await;
    publish(&app.db, 1).await;
    app.wait_for_deliveries("last_status=503", 1).await;

    app.db.run("destinations retry-now partner").await.ok();

    app.wait_for_deliveries("state=delivered", 1).await;
}

#[tokio::test]
async fn deleting_a_destination_with_a_backlog_takes_discard_and_consent() {
    let db = with_partner().await;
    publish(&db, 2).await;

    assert_refused(db.run("destinations delete partner").await, "--discard");
    assert_refused(
        db.run("destinations delete partner --discard").await,
        "2 unfinished deliveries",
    );
    assert_eq!(db.count("outbox.queue").await, 2);

    db.run("destinations delete partner --discard --yes").await.ok();
    assert_eq!(db.count("outbox.history WHERE state = 'discarded'").await, 2);
    let gone = db.run("destinations show partner").await.failure();
    assert_eq!(gone, "outboxd: There is no such destination.");
}
