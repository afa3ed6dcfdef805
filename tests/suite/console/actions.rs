use outboxd_tests::{Reply, at_once, json, text};

use super::{Outage, Session, assert_says, audited, delivery_page};

#[tokio::test]
async fn one_delivery_is_replayed_or_discarded_under_the_operators_name() {
    let Outage { app, receiver, failed, worker: _worker, .. } = Outage::of(2).await;
    let operator = Session::of(&app, "operator").await;
    receiver.always(Reply::ok());

    operator.act(&format!("{}/replay", delivery_page(&failed[0])), &[]).await;
    let notice = operator.act(&format!("{}/discard", delivery_page(&failed[1])), &[]).await;

    assert_eq!(notice, format!("Discarded {}.", text(&failed[1]["id"])));
    assert_eq!(app.wait_for_deliveries("state=delivered", 1).await[0]["id"], failed[0]["id"]);
    assert_eq!(app.wait_for_deliveries("state=discarded", 1).await[0]["id"], failed[1]["id"]);
    assert_eq!(audited(&app, "deliver").await, ["delivery.replay", "delivery.discard"]);
    let key: String =
        app.db.value("SELECT id::text FROM outbox.api_keys WHERE role = 'operator'").await;
    assert_says(&operator.page("/console/audit").await, &format!("(key {}) delivery.", &key[..8]));

    let again = operator.post(&format!("{}/replay", delivery_page(&failed[1])), &[]).await;
    assert_eq!(again.status, 409);
    assert_says(&again.body, "The delivery is discarded.");
}

#[tokio::test]
async fn a_bulk_change_asks_first_and_leaves_out_events_published_after_the_count() {
    let Outage { app, worker: _worker, .. } = Outage::of(3).await;
    let operator = Session::of(&app, "operator").await;

    let question = operator.page("/console/deliveries/discard?state=failed&since=1h").await;
    assert_says(&question, "Discard 3 deliveries?");
    let later = app.publish("invoice.paid", None, json!({})).await;
    app.wait_for_deliveries("state=failed", 4).await;

    let answer = operator.confirm(&question).await;
    assert_eq!(operator.notice_after(&answer).await, "Discarded 3 deliveries.");
    assert_eq!(app.wait_for_deliveries("state=failed", 1).await[0]["event_id"], later);
    assert_eq!(audited(&app, "deliver").await, ["deliveries.discard"]);
    assert_says(&operator.page("/console/audit").await, "count 3");
}

#[tokio::test]
async fn a_bulk_change_with_no_state_or_a_misspelt_filter_is_refused() {
    let Outage { app, .. } = Outage::of(1).await;
    let operator = Session::of(&app, "operator").await;
    let path = "/console/deliveries/discard";

    assert_eq!(operator.get(path).await.status, 422);
    assert_eq!(operator.post(path, &[]).await.status, 422);
    assert_eq!(operator.post(path, &[("state", "failed"), ("kye", "x")]).await.status, 422);
    assert_eq!(app.db.count("outbox.queue").await, 1);
}

#[tokio::test]
async fn a_form_that_is_sent_twice_takes_effect_once() {
    let Outage { app, receiver, failed, worker: _worker, .. } = Outage::of(3).await;
    let operator = Session::of(&app, "operator").await;
    receiver.always(Reply::ok());

    // The repeat comes after the delivery has arrived, when a replay would send it again.
    let one = format!("{}/replay", delivery_page(&failed[0]));
    for _ in 0..2 {
        operator.act(&one, &[("nonce", "first page")]).await;
        app.wait_for_deliveries("state=delivered", 1).await;
    }
    let question = operator.page("/console/deliveries/replay?state=failed").await;
    for answer in at_once([operator.confirm(&question), operator.confirm(&question)]).await {
        assert_eq!(operator.notice_after(&answer).await, "Replayed 2 deliveries.");
    }

    app.wait_for_deliveries("state=delivered", 3).await;
    assert_eq!(receiver.count(), 6);
    assert_eq!(audited(&app, "deliver").await, ["delivery.replay", "deliveries.replay"]);
}

#[tokio::test]
async fn an_operator_pauses_resumes_and_retries_a_destination() {
    let outage = Outage::of(0).await;
    let (app, page) = (&outage.app, outage.destination_page());
    let operator = Session::of(app, "operator").await;
    let patient = json!({"retry": {"max_attempts": 5, "first_delay_ms": 3_600_000}});
    app.admin.patch(&page.replace("/console", "/v1"), patient).await.expect(200);

    operator.act(&format!("{page}/pause"), &[]).await;
    assert_eq!(app.admin.get(&page.replace("/console", "/v1")).await.expect(200)["paused"], true);
    app.publish("invoice.paid", None, json!({})).await;
    assert_eq!(operator.act(&format!("{page}/resume"), &[]).await, "Resumed partner.");
    let waiting = app.wait_for_deliveries("state=pending&last_status=404", 1).await;
    assert_says(&operator.page("/console/failures").await, "1 retrying Retry now");
    assert_says(&operator.page(&delivery_page(&waiting[0])).await, "Next try");

    outage.receiver.always(Reply::ok());
    let retried =
        operator.post(&format!("{page}/retry-now"), &[("back", "/console/failures")]).await;
    assert_eq!(retried.header("location"), Some("/console/failures"));
    app.wait_for_deliveries("state=delivered", 1).await;
    let expected = ["destination.pause", "destination.resume", "destination.retry-now"];
    assert_eq!(audited(app, "destination.").await[2..], expected);
}
