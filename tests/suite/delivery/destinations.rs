//! A destination's life: creating, changing, testing, rotating and deleting.

use outboxd_tests::{App, Receiver, Reply, json, pluck, text};

use super::support::*;

#[tokio::test]
async fn a_destination_shows_its_defaults_and_masks_its_secrets() {
    let hook = Hook::start(json!({"headers": {"X-Key": "header-secret"}})).await;
    let url = hook.receiver.url();
    hook.patch(json!({"url": format!("{url}?token=query-secret")})).await;

    let shown = hook.app.operator.get(&hook.path()).await.expect(200);

    let expected = json!({
        "url": format!("{url}?token=***"), "headers": {"X-Key": "***"}, "secret": null, "method": "POST",
        "timeout_ms": 15_000, "max_in_flight": 64, "rate_per_second": null, "ordered": true, "breaker_threshold": 20,
        "retry": {"max_attempts": 25, "first_delay_ms": 1000, "max_delay_ms": 21_600_000}, "health": "healthy",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&shown[field], value, "{field}");
    }
    assert_eq!(hook.app.operator.list("/v1/destinations").await, std::slice::from_ref(&shown));

    // Sending back what was shown keeps the real values.
    hook.patch(json!({"url": shown["url"], "headers": shown["headers"], "timeout_ms": 9000})).await;
    let _worker = hook.app.worker().await;
    hook.publish("key", "one").await;
    let request = hook.receiver.wait_for(1).await.remove(0);
    assert_eq!(request.path, "/hook?token=query-secret");
    assert_eq!(request.header("x-key"), Some("header-secret"));
}

#[tokio::test]
async fn bad_settings_are_refused_by_name_and_write_nothing() {
    let hook = Hook::start(json!({"name": "taken"})).await;
    let (app, before) = (&hook.app, hook.app.db.contents().await);
    let valid = json!({"name": "new", "url": hook.receiver.url()});

    for (change, field) in [
        (json!({"name": " "}), "name"),
        (json!({"url": "ftp://example.com"}), "url"),
        (json!({"event_types": ["order*"]}), "event_types[0]"),
        (json!({"headers": {"Webhook-Id": "1"}}), "headers.Webhook-Id"),
        (json!({"headers": {"X": "a\r\nY: b"}}), "headers.X"),
        (json!({"headers": {"X": "***"}}), "headers.X"),
        (json!({"timeout_ms": 0}), "timeout_ms"),
        (json!({"rate_per_second": 0}), "rate_per_second"),
        (json!({"retry": {"max_attempts": 0}}), "retry.max_attempts"),
        (json!({"method": "GET"}), "method"),
        (json!({"body": "{{ unclosed"}), "body"),
        (json!({"success_statuses": []}), "success_statuses"),
        (json!({"subject": "for email"}), "subject"),
    ] {
        app.admin
            .post("/v1/destinations", merged(valid.clone(), change.clone()))
            .await
            .invalid(field);
        app.admin.patch(&hook.path(), change).await.invalid(field);
    }
    app.admin.patch(&hook.path(), json!({"ordered": false})).await.invalid("ordered");
    app.admin.patch(&hook.path(), json!({"kind": "email"})).await.invalid("kind");
    let same_name = merged(valid, json!({"name": "TAKEN"}));
    app.admin.post("/v1/destinations", same_name).await.problem(409, "name_taken");

    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn a_new_url_clears_backoff_and_a_running_worker_uses_it() {
    let (hook, moved) = (Hook::start(long_backoff()).await, Receiver::start().await);
    hook.receiver.always(Reply::status(404));
    let _worker = hook.app.worker().await;
    let event = hook.publish("key", "one").await;
    shown(&hook.app, "last_status=404").await;

    hook.patch(json!({"url": moved.url(), "event_types": ["other.*"]})).await;

    assert_eq!(moved.wait_for(1).await[0].id(), event);
    hook.publish("key", "no longer wanted").await;
    assert_eq!(hook.app.db.count("outbox.deliveries").await, 1);
    assert_eq!(audit(&hook.app).await[0]["detail"]["changed"], json!(["event_types", "url"]));
}

#[tokio::test]
async fn an_attempt_that_fails_at_the_old_url_after_a_change_goes_again_at_once() {
    let (hook, moved) = (Hook::start(long_backoff()).await, Receiver::start().await);
    let gate = outboxd_tests::Gate::default();
    hook.receiver.always(Reply::status(504).after(&gate));
    let _worker = hook.app.worker().await;
    let event = hook.publish("key", "one").await;
    hook.receiver.wait_for(1).await;

    hook.patch(json!({"url": moved.url()})).await;
    gate.open();

    assert_eq!(moved.wait_for(1).await[0].id(), event);
}

#[tokio::test]
async fn a_rotated_secret_signs_beside_the_new_one_for_a_day() {
    let hook = Hook::start(json!({})).await;
    let worker = hook.app.worker().await;
    reaches(&hook.app, &hook.publish("key", "before").await, "delivered").await;

    let rotation = hook.app.admin.call("POST", &format!("{}/rotate-secret", hook.path()));
    let rotated = rotation.await.expect(200);
    reaches(&hook.app, &hook.publish("key", "during").await, "delivered").await;
    worker.stop().await;
    let next_day =
        "UPDATE outbox.signing_secrets SET expires_at = expires_at - interval '24 hours'";
    hook.app.db.execute(next_day).await;
    let _worker = hook.app.worker().await;
    hook.publish("key", "after").await;

    let secrets = [&hook.destination, &rotated].map(|destination| text(&destination["secret"]));
    let requests = hook.receiver.wait_for(3).await;
    let signed: Vec<_> = requests.iter().map(|r| secrets.map(|s| r.is_signed_with(s))).collect();
    assert_eq!(signed, [[true, false], [true, true], [false, true]]);
}

#[tokio::test]
async fn a_test_sends_a_sample_and_a_dry_run_only_renders_it() {
    let hook = Hook::start(json!({"headers": {"X-Key": "header-secret"}})).await;
    hook.control("pause").await;
    let test = async |request| {
        hook.app.operator.post(&format!("{}/test", hook.path()), request).await.expect(200)
    };

    let rendered = test(json!({"dry_run": true, "data": {"n": 1}})).await["rendered"].take();
    assert!(text(&rendered["body"]).ends_with(r#""data":{"n":1}}"#));
    assert_eq!((&rendered["headers"], hook.receiver.count()), (&json!({"X-Key": "***"}), 0));

    hook.receiver.next(Reply::status(401).body("who?"));
    let results = [test(json!({})).await, test(json!({})).await];
    assert_eq!(pluck(&results, "success"), json!([false, true]));
    assert_eq!(pluck(&results, "response"), json!(["who?", null]));
    let sample = hook.receiver.requests().remove(1);
    assert_eq!(sample.event_type(), "outboxd.test");
    assert!(sample.is_signed_with(text(&hook.destination["secret"])));
    assert_eq!(hook.app.db.count("outbox.deliveries").await, 0);
}

#[tokio::test]
async fn deleting_is_refused_while_deliveries_are_unfinished_unless_they_are_discarded() {
    let hook = Hook::start(json!({"name": "old"})).await;
    let app: &App = &hook.app;
    let _worker = app.worker().await;
    let delivered = reaches(app, &hook.publish("key", "one").await, "delivered").await;
    hook.control("pause").await;
    // More than the request itself discards.
    publish_series(app, "thing.changed", 2500, "(n % 3)::text").await;

    app.admin.delete(&hook.path()).await.problem(409, "unfinished_deliveries");
    app.admin.delete(&format!("{}?discard=true", hook.path())).await.expect(204);

    hook.publish("key", "too late").await;
    drained(app).await;
    assert_eq!(app.db.count("outbox.history WHERE state = 'discarded'").await, 2500);
    assert_eq!(shown(app, "state=delivered").await["destination_name"], "old");
    act(app, "replay", &delivered).await.problem(409, "invalid_state");
    app.admin.get(&hook.path()).await.problem(404, "not_found");
    app.webhook(&hook.receiver, json!({"name": "old"})).await;
    assert_eq!(hook.labels(), "one");
    app.verify().await;
}

#[tokio::test]
async fn a_stored_destination_that_the_rules_for_input_would_refuse_is_shown_and_can_be_mended() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let created = app.webhook(&receiver, json!({})).await;
    let path = format!("/v1/destinations/{}", text(&created["id"]));
    let unusual = r#"{"timeout_ms": 400000, "body": "{{ unclosed"}"#;
    app.db
        .execute(&format!("UPDATE outbox.destinations SET definition = definition || '{unusual}'"))
        .await;
    let _worker = app.worker().await;
    app.publish("invoice.paid", None, json!({})).await;

    assert_eq!(app.operator.get(&path).await.expect(200)["timeout_ms"], 400_000);
    app.wait_for_deliveries("state=pending&last_error=connect", 1).await;
    app.admin.patch(&path, json!({"timeout_ms": null, "body": null})).await.expect(200);

    assert_eq!(receiver.wait_for(1).await[0].event_type(), "invoice.paid");
}
