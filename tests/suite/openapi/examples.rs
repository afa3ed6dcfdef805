use std::collections::BTreeSet;

use outboxd_tests::{App, Receiver, Reply, Value, eventually_some, json, text};

async fn description(app: &App) -> Value {
    app.anonymous.get("/openapi.json").await.expect(200)
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Method, path and description.
fn operations(description: &Value) -> Vec<(String, &str, &Value)> {
    let of_path = members(&description["paths"]).flat_map(|(path, item)| {
        members(item).map(move |(method, operation)| (method.to_uppercase(), &**path, operation))
    });
    of_path.collect()
}

fn examples(content: &Value) -> Vec<&Value> {
    let named = members(&content["examples"]).map(|(_, example)| &example["value"]);
    named.chain(content.get("example")).collect()
}

/// The same members with the same types, at every depth that both reach. Null stands for any type.
#[track_caller]
fn assert_alike(example: &Value, real: &Value, place: &str) {
    match (example, real) {
        _ if ["metadata", ".detail", ".headers", "events.data.data"]
            .iter()
            .any(|free| place.ends_with(free)) => {}
        (Value::Object(described), Value::Object(found)) => {
            assert!(described.keys().eq(found.keys()), "{place}: {example} is not like {real}");
            for (name, value) in described {
                assert_alike(value, &found[name], &format!("{place}.{name}"));
            }
        }
        (Value::Array(described), Value::Array(found)) => {
            if let Some((first, found)) = described.first().zip(found.first()) {
                assert_alike(first, found, place);
            }
        }
        (Value::Null, _) | (_, Value::Null) => {}
        _ => assert_eq!(std::mem::discriminant(example), std::mem::discriminant(real), "{place}"),
    }
}

async fn stocked() -> App {
    let app = App::start().await;
    app.product("mug", 1250, 1000).await;
    app
}

/// Leaves no worker, so that nothing is ever sent to the examples' addresses.
async fn failed_deliveries(app: &App, count: usize) -> Vec<Value> {
    let receiver = Receiver::start().await;
    receiver.always(Reply::status(500));
    let settings = json!({"event_types": ["invoice.paid"], "retry": {"max_attempts": 1}});
    app.webhook(&receiver, settings).await;
    let worker = app.worker().await;
    for _ in 0..count {
        app.publish("invoice.paid", None, json!({"invoice": 42})).await;
    }
    let failed = app.wait_for_deliveries("state=failed", count).await;
    worker.kill().await;
    failed
}

#[tokio::test]
async fn every_operation_has_an_id_of_its_own_and_an_example_of_each_body() {
    let description = description(&App::start().await).await;
    let mut ids = BTreeSet::new();
    for (method, path, operation) in operations(&description) {
        let id = operation["operationId"].as_str();
        assert!(id.is_some() && ids.insert(id), "{method} {path} needs an id of its own");
        let responses = members(&operation["responses"]).map(|(_, response)| response);
        for (_, content) in
            responses.chain([&operation["requestBody"]]).flat_map(|body| members(&body["content"]))
        {
            let is_filled = |example: &&Value| members(example).count() > 0;
            assert!(examples(content).iter().any(is_filled), "{method} {path} needs an example");
        }
    }
    for (name, response) in members(&description["components"]["responses"]) {
        for problem in examples(&response["content"]["application/problem+json"]) {
            assert_ne!(problem["detail"], "", "{name} needs an example");
        }
    }
}

#[tokio::test]
async fn keywords_are_described_as_they_are_written() {
    let app = stocked().await;
    let keywords = &description(&app).await["components"]["schemas"]["OrderStatus"]["enum"];
    assert_eq!(keywords[0], app.order(&[("mug", 1)]).await["status"]);
}

#[tokio::test]
async fn every_request_example_is_accepted_and_answered_as_described() {
    let app = stocked().await;
    let (description, receiver) = (description(&app).await, Receiver::start().await);
    let mut deliveries = failed_deliveries(&app, 3).await;

    for (method, path, operation) in operations(&description) {
        if !path.starts_with("/v1") {
            continue;
        }
        let bodies = examples(&operation["requestBody"]["content"]["application/json"]);
        for index in 0..bodies.len().max(1) {
            let subject = match text(&operation["tags"][0]) {
                "orders" => app.order(&[("mug", 2)]).await,
                "destinations" => app.webhook(&receiver, json!({"event_types": ["none"]})).await,
                "deliveries" if path.contains("{id}") => deliveries.pop().unwrap(),
                _ => json!({"id": ""}),
            };
            if path.ends_with("/fulfill") {
                app.backend.step(&subject, "confirm", json!({})).await.expect(200);
            }
            let target = path.replace("{id}", text(&subject["id"])).replace("{sku}", "mug");
            let body = bodies.get(index).map(|body| body.to_string()).unwrap_or_default();

            let answer = app.admin.call(&method, &target).json_text(body).fresh_key().await;

            assert!(answer.status < 300, "{method} {path}: {}", answer.body);
            let described = &operation["responses"][answer.status.to_string()];
            assert!(described.is_object(), "{method} {path} gave {}", answer.status);
            let (example, real) =
                (&described["content"]["application/json"]["example"], answer.json());
            // The example of an answer shows a webhook.
            if real["kind"] != "email" && real["data"][0]["kind"] != "email" {
                assert_alike(example, &real, &format!("{method} {path}"));
            }
        }
    }
}

#[tokio::test]
async fn every_webhook_arrives_as_described() {
    let app = stocked().await;
    let (listener, flaky) = (Receiver::start().await, Receiver::start().await);
    app.webhook(&listener, json!({"event_types": ["*", "outboxd.*"]})).await;
    flaky.next(Reply::status(500));
    let settings = json!({"event_types": ["invoice.paid"], "breaker_threshold": 1, "retry": {"max_attempts": 1}});
    let flaky_id = app.webhook(&flaky, settings).await["id"].take();
    let _worker = app.worker().await;

    let (shipped, dropped) = (app.order(&[("mug", 1)]).await, app.order(&[("mug", 1)]).await);
    let later = json!({"expires_at": "2999-01-01T00:00:00Z"});
    app.backend.step(&shipped, "extend", later).await.expect(200);
    for (order, step) in [(&shipped, "confirm"), (&shipped, "fulfill"), (&dropped, "cancel")] {
        app.backend.step(order, step, json!({})).await.expect(200);
    }
    for state in ["failed", "delivered"] {
        app.publish("invoice.paid", Some(state), json!({"invoice": 42})).await;
        app.wait_for_deliveries(&format!("destination={}&state={state}", text(&flaky_id)), 1).await;
    }
    let pause = format!("/v1/destinations/{}/pause", text(&flaky_id));
    app.operator.call("POST", &pause).await.expect(200);

    let description = description(&app).await;
    assert_eq!(members(&description["webhooks"]).count(), 10);
    for (name, webhook) in members(&description["webhooks"]) {
        let example = &webhook["post"]["requestBody"]["content"]["application/json"]["example"];
        let request = eventually_some(&format!("{name} arrives"), async || {
            listener.requests().into_iter().find(|request| example["type"] == request.event_type())
        })
        .await;
        assert_alike(example, &request.json(), name);
        for parameter in webhook["post"]["parameters"].as_array().unwrap() {
            let header = description.pointer(&text(&parameter["$ref"])[1..]).unwrap();
            assert!(request.header(text(&header["name"])).is_some(), "{header}");
        }
    }
}
