//! Calling an API that exists already.

use outboxd_tests::{Reply, json, text};

use super::support::*;

#[tokio::test]
async fn method_body_and_success_statuses_shape_the_call() {
    let body = r#"{"ref": {{ id }}, "text": "Hello {{ data.name }}", "items": {{ data.items }}}"#;
    let settings = json!({"method": "PUT", "body": body, "success_statuses": [201, 409]});
    let Hook { app, receiver, destination } = Hook::start(merged(attempts(2), settings)).await;
    receiver.next(Reply::ok());
    receiver.next(Reply::status(409));
    let _worker = app.worker().await;
    let name = "\", \"admin\": true, \"x\": \"\\\n";

    let event = app.publish("thing.changed", None, json!({"name": name, "items": [1, null]})).await;

    let delivery = reaches(&app, &event, "delivered").await;
    assert_eq!(of_attempts(&delivery, "error"), json!(["status", null]));
    let request = receiver.requests().remove(1);
    assert_eq!(request.method, "PUT");
    assert_eq!(
        request.json(),
        json!({"ref": event, "text": format!("Hello {name}"), "items": [1, null]})
    );
    assert!(request.is_signed_with(text(&destination["secret"])));
}

#[tokio::test]
async fn a_template_that_fails_on_an_event_fails_it_alone_and_it_replays_once_mended() {
    let body = r#"{"data": {{ data.name }}, "padding": {{ ("x" * data.size) | length }}}"#;
    let hook = Hook::start(json!({"body": body, "breaker_threshold": 1})).await;
    let app = &hook.app;
    let _worker = app.worker().await;

    for (data, reason) in [
        (json!({"size": 1}), "data.name"),
        (json!({"name": "huge", "size": 99_999_999}), "too much work"),
    ] {
        let failed = reaches(app, &app.publish("thing.changed", None, data).await, "failed").await;
        assert_eq!(of_attempts(&failed, "error"), json!(["template"]));
        assert!(text(&failed["attempts"][0]["response"]).contains(reason), "{failed}");
    }
    let fine = app.publish("thing.changed", None, json!({"name": "fine", "size": 1})).await;
    reaches(app, &fine, "delivered").await;
    assert_eq!(app.db.count("outbox.events WHERE type LIKE '%.down'").await, 0);

    hook.patch(
        json!({"body": r#"{"data": {{ data.name | default("nameless") }}}"#, "max_in_flight": 1}),
    )
    .await;
    assert_eq!(act_on_all(app, "replay", json!({"filter": {"state": "failed"}})).await, 2);

    drained(app).await;
    assert_eq!(hook.labels(), "fine nameless huge");
}

#[tokio::test]
async fn a_deeply_nested_template_is_refused_and_the_server_lives() {
    let hook = Hook::start(json!({})).await;
    for nested in ["(".repeat(40_000), "-".repeat(99_000), "not ".repeat(24_000)] {
        let patch = json!({"body": format!("{{{{ {nested} }}}}")});
        hook.app.admin.patch(&hook.path(), patch).await.invalid("body");
    }
}
