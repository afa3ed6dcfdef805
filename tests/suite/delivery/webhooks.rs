//! What a webhook looks like, who gets it, and how it is retried.

use outboxd_tests::{App, Authority, Receiver, Reply, json, text};

use super::support::*;

#[tokio::test]
async fn a_webhook_is_signed_and_carries_its_data_byte_for_byte() {
    let Hook { app, receiver, destination } =
        Hook::start(json!({"headers": {"Authorization": "Bearer partner"}})).await;
    let data = "{ \"z\": 1.10, \"a\":12345678901234567890123, \"z\": \"\\u00e9 é \\u0000 \\ud83d\\ude00\",\n\"e\": 1E+2 }";
    let request = format!(r#"{{"type": "invoice.paid", "key": "in\"voice", "data": {data}}}"#);
    let published = app.backend.call("POST", "/v1/events").json_text(request).fresh_key();
    let event = published.await.expect(201)["id"].take();
    app.db.execute(&format!("SELECT outbox.publish('invoice.paid', '{data}', 'in\"voice')")).await;

    let _worker = app.worker().await;

    let requests = receiver.wait_for(2).await;
    for request in &requests {
        assert!(request.is_signed_with(text(&destination["secret"])));
        assert!(request.body.ends_with(&format!(r#""key":"in\"voice","data":{data}}}"#)));
        assert_eq!(request.header("idempotency-key"), Some(request.id()));
        assert_eq!(request.json()["id"], request.id());
    }
    let request = &requests[0];
    assert_eq!((&*request.method, request.id()), ("POST", text(&event)));
    assert_eq!(request.header("content-type"), Some("application/json"));
    assert_eq!(request.header("authorization"), Some("Bearer partner"));
    assert!(request.header("user-agent").unwrap().starts_with("outboxd/"));
    assert!(!request.is_signed_with("whsec_c29tZSBvdGhlciBzZWNyZXQgb2YgMzIgYnl0ZXMhISE="));
}

#[tokio::test]
async fn a_destination_gets_the_types_it_asks_for_from_its_creation_on() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let types = ["order", "order.created", "order.line.added", "orders.created", "a_b.c", "axb.c"];
    let cases = [
        (json!(["order.*"]), vec!["order.created", "order.line.added"]),
        (json!(["order.*", "ORDER.created", "order"]), types[..3].to_vec()),
        (json!(["a_b.*", "orders.created"]), vec!["orders.created", "a_b.c"]),
        (json!(["*"]), types.to_vec()),
        (json!(["*", "order.*"]), types.to_vec()),
        (json!(["outboxd.*"]), vec![]),
    ];
    app.publish("order.created", None, json!("too early")).await;
    let mut destinations = vec![];
    for (patterns, _) in &cases {
        destinations.push(app.webhook(&receiver, json!({"event_types": patterns})).await);
    }

    for event_type in types {
        app.publish(event_type, None, json!({})).await;
    }

    for (destination, (patterns, expected)) in destinations.iter().zip(cases) {
        let path = format!("/v1/deliveries?destination={}", text(&destination["id"]));
        let mut deliveries = app.operator.list(&path).await;
        deliveries.reverse();
        assert_eq!(outboxd_tests::pluck(&deliveries, "type"), json!(expected), "{patterns}");
    }
}

#[tokio::test]
async fn each_attempt_is_recorded_and_the_last_leaves_the_delivery_failed() {
    let mut hook = Hook::start(merged(attempts(4), json!({"timeout_ms": 1000}))).await;
    for reply in [Reply::status(500).body("oops\0"), Reply::hang(), Reply::hang_up()] {
        hook.receiver.next(reply);
    }
    hook.receiver.always(Reply::status(404).body("é".repeat(5000)));
    let _worker = hook.app.worker().await;

    let event = hook.publish("a", "one").await;

    let delivery = reaches(&hook.app, &event, "failed").await;
    assert_eq!(of_attempts(&delivery, "number"), json!([1, 2, 3, 4]));
    assert_eq!(of_attempts(&delivery, "status"), json!([500, null, null, 404]));
    assert_eq!(of_attempts(&delivery, "error"), json!(["status", "timeout", "network", "status"]));
    let responses = of_attempts(&delivery, "response");
    assert_eq!((&responses[0], &responses[3]), (&json!("oops\u{fffd}"), &json!("é".repeat(256))));
    assert!(delivery["attempts"][1]["duration_ms"].as_i64() >= Some(1000));
    assert!(hook.receiver.requests().iter().all(|request| request.id() == event));

    hook.receiver.stop().await;
    let refused = hook.publish("b", "two").await;
    assert_eq!(reaches(&hook.app, &refused, "failed").await["last_error"], "connect");
}

#[tokio::test]
async fn https_needs_an_authority_that_the_worker_trusts() {
    let (app, authority) = (App::start().await, Authority::generate());
    let receiver = Receiver::start_https(&authority).await;
    app.webhook(&receiver, attempts(1)).await;
    let event = app.publish("thing.changed", None, json!({})).await;

    let stranger = app.worker_with(&[("OUTBOXD_CA_FILE", Authority::generate().pem_path())]).await;
    let refused = reaches(&app, &event, "failed").await;
    stranger.stop().await;
    assert_eq!((&refused["last_error"], receiver.count()), (&json!("tls"), 0));

    let _worker = app.worker_with(&[("OUTBOXD_CA_FILE", authority.pem_path())]).await;
    act(&app, "replay", &refused).await.expect(200);
    reaches(&app, &event, "delivered").await;
}
