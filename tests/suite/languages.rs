//! JSON as JavaScript and PHP write it.

use outboxd_tests::{App, Call, Receiver, json, merged, order_of, text};

fn post(app: &App, path: &str, body: &str) -> Call {
    app.admin.call("POST", path).json_text(body)
}

#[tokio::test]
async fn an_event_with_half_an_emoji_is_delivered_byte_for_byte() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    app.webhook(&receiver, json!({})).await;
    let _worker = app.worker().await;
    let data = r#"{"note": "thanks \ud83d", "\uDE00": ["\ude00\ud83d"]}"#;
    let event = format!(r#"{{"type": "a", "key": "cut \ud83d", "data": {data}}}"#);

    let id = post(&app, "/v1/events", &event).key("cut").await.expect(201)["id"].clone();

    let body = &receiver.wait_for(1).await[0].body;
    assert!(body.contains(data) && body.contains("cut \u{fffd}"), "{body}");
    assert!(post(&app, "/v1/events", &event).key("cut").await.is_replay());
    let other = post(&app, "/v1/events", &event.replace("thanks \\ud83d", "thanks \\ud83e"));
    other.key("cut").await.problem(422, "idempotency_key_reused");
    let delivery = &app.wait_for_deliveries("state=delivered", 1).await[0];
    let delivery = text(&delivery["id"]);
    for path in [format!("/v1/events?id={}", text(&id)), format!("/v1/deliveries/{delivery}")] {
        assert!(app.operator.get(&path).await.body.contains(data), "{path}");
    }
    for format in [&[][..], &["--json"]] {
        let show = app.db.outboxd(&[&["deliveries", "show", delivery], format].concat());
        assert!(show.run().await.ok().contains("thanks"));
    }
    app.verify().await;
}

#[tokio::test]
async fn half_an_emoji_in_an_order_becomes_a_character_that_every_receiver_can_read() {
    let app = App::with_mugs(&[]).await;
    let fields = |half: &str| {
        json!({
            "customer": {"email": "ada@example.com", "name": format!("Ada {half}")},
            "shipping_address": {"street": [format!("Main {half}"), "\\ud83d"]},
            "metadata": {half: {half: half}},
        })
    };
    let cut = |json: String| json.replace("HALF", r"\ud83d");
    let request = cut(merged(order_of(&[("mug", 1)]), fields("HALF")).to_string());

    let order = post(&app, "/v1/orders", &request).fresh_key().await.expect(201);

    assert_eq!(merged(order.clone(), fields("\u{fffd}")), order);
    let cancel = format!("/v1/orders/{}/cancel", text(&order["id"]));
    let cancelled = post(&app, &cancel, r#"{"reason": "\ude00 no"}"#).await.expect(200);
    assert_eq!(cancelled["cancel_reason"], "\u{fffd} no");
    assert_eq!(app.db.count("outbox.events WHERE data::jsonb ? 'id'").await, 2);
    app.verify().await;
}

#[tokio::test]
async fn an_empty_array_is_read_as_an_empty_object() {
    let (app, receiver) = (App::with_mugs(&[]).await, Receiver::start().await);
    let request = merged(order_of(&[("mug", 1)]), json!({"metadata": [], "shipping_address": []}));

    let order = app.backend.post("/v1/orders", request).fresh_key().await.expect(201);

    assert_eq!([&order["metadata"], &order["shipping_address"]], [&json!({}); 2]);
    app.backend.step(&order, "confirm", json!([])).await.expect(200);
    let shipped = app.backend.step(&order, "fulfill", json!({"metadata": {"tags": []}})).await;
    assert_eq!(shipped.expect(200)["metadata"], json!({"tags": []}));
    app.webhook(&receiver, json!({"headers": [], "retry": []})).await;
    let discard = async |filter| {
        app.operator.post("/v1/deliveries/discard", json!({"filter": filter})).await.expect(422)
    };
    assert_eq!(discard(json!([])).await, discard(json!({})).await);
}

#[tokio::test]
async fn an_empty_array_in_a_patch_clears_nothing() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let settings = json!({"headers": {"X-Shop": "7"}, "retry": {"max_attempts": 3}});
    let before = app.webhook(&receiver, settings).await;
    let path = format!("/v1/destinations/{}", text(&before["id"]));

    app.admin.patch(&path, json!({"headers": [], "retry": []})).await.expect(200);

    let after = app.admin.get(&path).await.expect(200);
    assert_eq!([&after["headers"], &after["retry"]], [&before["headers"], &before["retry"]]);
}
