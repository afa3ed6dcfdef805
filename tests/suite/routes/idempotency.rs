use outboxd_tests::{at_once, json};

use super::table::{Fixture, ROUTES, Route};

const KEY_REQUIRED: [&str; 3] =
    ["POST /v1/orders", "POST /v1/products/{sku}/adjustments", "POST /v1/events"];

fn posts() -> impl Iterator<Item = &'static Route> {
    ROUTES.iter().filter(|Route(line, ..)| line.starts_with("POST"))
}

#[tokio::test]
async fn every_post_takes_effect_once_under_a_key() {
    let mut fixture = Fixture::start().await;
    for route @ Route(line, success, _) in posts() {
        let request = fixture.request_to(route).await;
        let app = &fixture.app;
        let send = || request.from(&app.admin).key(line);

        let burst = at_once((0..4).map(|_| send())).await;
        let after_burst = app.db.contents().await;
        let late = send().await;

        assert_eq!(burst.iter().filter(|each| !each.is_replay()).count(), 1, "{line}");
        for response in burst.iter().chain([&late]) {
            assert_eq!((response.status, &response.body), (*success, &burst[0].body), "{line}");
        }
        assert!(late.is_replay(), "{line}");
        let other = app.admin.post("/v1/events", json!({"type": "other", "data": 0})).key(line);
        other.await.problem(422, "idempotency_key_reused");
        assert_eq!(app.db.contents().await, after_burst, "{line}");
    }
    assert_eq!(fixture.receiver.count(), 1, "the destination's test was sent once");
}

#[tokio::test]
async fn every_post_refuses_a_malformed_key_and_those_that_create_need_one() {
    let mut fixture = Fixture::start().await;
    for route @ Route(line, success, _) in posts() {
        let request = fixture.request_to(route).await;
        let send = || request.from(&fixture.app.admin);

        send().key(&"k".repeat(256)).await.problem(400, "idempotency_key_malformed");
        let status = if KEY_REQUIRED.contains(line) { 400 } else { *success };
        assert_eq!(send().await.status, status, "{line}");
    }
}
