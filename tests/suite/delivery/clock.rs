//! The database's clock steps back. Moving the stored times ahead comes to the same.

use outboxd_tests::{Reply, json};

use super::support::*;

const STEP_BACK: &str = "
    UPDATE outbox.gates SET next_send_at = next_send_at + interval '10 min', next_report_at = next_report_at + interval '10 min';
    UPDATE outbox.positions SET next_at = next_at + interval '10 min', due_from = ARRAY(SELECT unnest(due_from) + interval '10 min');
    UPDATE outbox.queue SET due_at = due_at + interval '10 min', published_at = published_at + interval '10 min',
                            last_attempt_at = last_attempt_at + interval '10 min'";

#[tokio::test]
async fn a_rate_limited_destination_goes_on() {
    let hook = Hook::start(json!({"rate_per_second": 20})).await;
    publish_series(&hook.app, "thing.changed", 30, "NULL").await;
    let _worker = hook.app.worker().await;
    hook.receiver.wait_for(3).await;

    hook.app.db.execute(STEP_BACK).await;

    drained(&hook.app).await;
    assert_eq!(hook.receiver.count(), 30);
}

#[tokio::test]
async fn a_destination_that_is_down_is_still_probed_and_its_retries_still_come() {
    let hook = Hook::start(json!({"breaker_threshold": 2})).await;
    hook.receiver.always(Reply::status(503));
    publish_series(&hook.app, "thing.changed", 2, "NULL").await;
    let worker = hook.app.worker().await;
    hook.wait_for_health("down").await;
    worker.stop().await;
    hook.receiver.always(Reply::ok());

    hook.app.db.execute(STEP_BACK).await;

    let _worker = hook.app.worker().await;
    drained(&hook.app).await;
}
