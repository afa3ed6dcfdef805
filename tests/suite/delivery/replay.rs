//! Replaying and discarding one delivery.

use outboxd_tests::{Reply, json, pluck};

use super::support::*;

#[tokio::test]
async fn a_replay_has_a_fresh_budget_and_keeps_its_history_and_id() {
    let hook = Hook::start(attempts(2)).await;
    (0..3).for_each(|_| hook.receiver.next(Reply::status(500)));
    let _worker = hook.app.worker().await;
    let event = hook.publish("key", "one").await;
    let failed = reaches(&hook.app, &event, "failed").await;

    let replayed = act(&hook.app, "replay", &failed).await.expect(200);

    assert_eq!((&replayed["id"], &replayed["state"]), (&failed["id"], &json!("pending")));
    let delivered = reaches(&hook.app, &event, "delivered").await;
    assert_eq!(of_attempts(&delivered, "status"), json!([500, 500, 500, 200]));
    assert!(hook.receiver.requests().iter().all(|request| request.id() == event));
    let entry = audit(&hook.app).await.remove(0);
    assert_eq!((&entry["action"], &entry["target"]), (&json!("delivery.replay"), &failed["id"]));
    assert!(entry["actor"].as_str().unwrap().contains("operator"), "{entry}");
}

#[tokio::test]
async fn each_state_takes_only_its_own_actions() {
    let hook = Hook::start(attempts(1)).await;
    let app = &hook.app;
    hook.refuse("failed");
    let _worker = app.worker().await;
    let make = async |key, state| reaches(app, &hook.publish(key, state).await, state).await;
    let (delivered, failed) = (make("a", "delivered").await, make("b", "failed").await);
    let held = make("b", "held").await;
    hook.receiver.always(Reply::hang());
    let delivering = make("c", "delivering").await;
    hook.control("pause").await;
    let pending = make("d", "pending").await;

    for delivery in [&pending, &held, &delivering] {
        act(app, "replay", delivery).await.problem(409, "invalid_state");
    }
    for delivery in [&delivering, &delivered] {
        act(app, "discard", delivery).await.problem(409, "invalid_state");
    }
    for delivery in [&pending, &held, &failed] {
        assert_eq!(act(app, "discard", delivery).await.expect(200)["state"], "discarded");
        for action in ["replay", "discard"] {
            act(app, action, delivery).await.problem(409, "invalid_state");
        }
    }

    let entries = audit(app).await;
    assert_eq!(entries.len(), 4);
    assert_eq!(pluck(&entries[..3], "target"), pluck(&[failed, held, pending], "id"));
    app.verify().await;
}
