//! What an empty `event_types` means.

use outboxd_tests::json;

use super::support::*;

#[tokio::test]
async fn an_empty_list_of_event_types_is_refused_and_the_default_shows_as_a_star() {
    let hook = Hook::start(json!({})).await;
    let admin = &hook.app.admin;
    assert_eq!(hook.destination["event_types"], json!(["*"]));

    let empty = json!({"name": "none", "url": hook.receiver.url(), "event_types": []});
    admin.post("/v1/destinations", empty).await.invalid("event_types");
    admin.patch(&hook.path(), json!({"event_types": []})).await.invalid("event_types");

    let as_first_released =
        r#"UPDATE outbox.destinations SET definition = definition || '{"event_types": []}'"#;
    hook.app.db.execute(as_first_released).await;
    assert_eq!(admin.get(&hook.path()).await.expect(200)["event_types"], json!(["*"]));
    hook.patch(json!({"timeout_ms": 5000})).await;
    hook.publish("key", "one").await;
    assert_eq!(hook.app.db.count("outbox.queue").await, 1);
}
