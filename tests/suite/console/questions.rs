//! Nothing is changed that the person was not shown.

use outboxd_tests::{App, Gate, Receiver, Reply, json, text};
use sqlx::Executor;

use super::{Outage, Session, assert_says, between, delivery_page, fields_of};

const PUBLISH: &str = "SELECT outbox.publish('invoice.paid', '{}', 'key')";

#[tokio::test]
async fn deliveries_that_fail_while_the_question_is_open_are_left_alone() {
    for (action, notice) in
        [("discard", "Discarded 1 delivery."), ("replay", "Replayed 1 delivery.")]
    {
        let Outage { app, receiver, worker, .. } = Outage::of(1).await;
        let (operator, gate) = (Session::of(&app, "operator").await, Gate::default());
        receiver.always(Reply::status(404).after(&gate));
        app.db
            .execute("SELECT outbox.publish('invoice.paid', '{}') FROM generate_series(1, 8)")
            .await;
        receiver.wait_for(9).await;
        let question = operator.page(&format!("/console/deliveries/{action}?state=failed")).await;
        gate.open();
        app.wait_for_deliveries("state=failed", 9).await;
        worker.stop().await;

        let answer = operator.confirm(&question).await;

        assert_eq!(operator.notice_after(&answer).await, notice);
        assert_eq!(app.db.count("outbox.queue WHERE state = 'failed' AND event_seq > 1").await, 8);
    }
}

#[tokio::test]
async fn what_was_uncommitted_held_or_being_sent_does_not_take_the_place_of_what_was_shown() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    app.webhook(&receiver, json!({})).await;
    let operator = Session::of(&app, "operator").await;
    let mut plain = app.db.hold(PUBLISH).await;
    let mut nested = app.db.hold(&format!("SAVEPOINT s; {PUBLISH}; RELEASE s")).await;
    app.db.execute(&format!("{PUBLISH} FROM generate_series(3, 9)")).await;
    app.db
        .execute(
            "UPDATE outbox.queue SET state = 'held', line = 'due' WHERE event_seq = 8;
             UPDATE outbox.positions SET leases = ARRAY[(gen_random_uuid(), 1, now() + interval '1.5 s', '{9}', '{NULL}')::outbox.lease]",
        )
        .await;
    let question = operator.page("/console/deliveries/discard?state=pending").await;
    assert_says(&question, "Discard 5 deliveries?");

    // Four come and four go, so the count alone would not tell.
    plain.execute("COMMIT").await.unwrap();
    nested.execute("COMMIT").await.unwrap();
    app.db.execute("SELECT outbox.discard(1, '{3, 4, 5, 6}')").await;
    app.wait_for_deliveries("state=pending", 5).await;
    let answer = operator.confirm(&question).await;

    assert_eq!(
        operator.notice_after(&answer).await,
        "Discarded 1 delivery. Left alone: 4 that changed after the count."
    );
    let left: Vec<i64> = app.db.column("SELECT event_seq FROM outbox.queue ORDER BY 1").await;
    assert_eq!(left, [1, 2, 8, 9]);
}

#[tokio::test]
async fn a_replay_shows_the_events_that_follow_and_asks_again_when_they_are_more() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    app.webhook(&receiver, json!({})).await;
    let (operator, worker) = (Session::of(&app, "operator").await, app.worker().await);
    app.publish("invoice.sent", Some("key"), json!({})).await;
    app.db.execute(PUBLISH).await;
    let first = delivery_page(&app.wait_for_deliveries("state=delivered", 2).await[1]);
    let page = operator.page(&first).await;
    assert_says(&page, "2 deliveries in all");
    let question =
        operator.page("/console/deliveries/replay?state=delivered&type=invoice.sent").await;
    assert_says(&question, "Replay 2 deliveries?");
    app.db.execute(PUBLISH).await;
    app.wait_for_deliveries("state=delivered", 3).await;
    worker.stop().await;

    let one = fields_of(&between(&page, r#"<form id="replay""#, "</form>"));
    assert_eq!(operator.submit(&format!("{first}/replay"), &one, &[]).await.status, 409);
    let again = operator.confirm(&question).await;

    assert_eq!((again.status, app.db.count("outbox.queue").await), (409, 0));
    assert_says(&again.body, "Replay 3 deliveries?");
    let answer = operator.confirm(&again.body).await;
    assert_eq!(operator.notice_after(&answer).await, "Replayed 3 deliveries.");
}

#[tokio::test]
async fn deleting_asks_again_when_there_is_more_to_discard_than_was_shown() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let page =
        format!("/console/destinations/{}", text(&app.webhook(&receiver, json!({})).await["id"]));
    let (admin, delete) = (Session::of(&app, "admin").await, format!("{page}/delete"));
    let mut late = app.db.hold(PUBLISH).await;
    app.db.execute(&format!("{PUBLISH} FROM generate_series(1, 3)")).await;
    let form = between(&admin.page(&page).await, r#"<form id="delete""#, "</form>");
    assert_says(&form, "3 waiting");
    let agree = async |form: &str| {
        let mut fields = fields_of(form);
        fields.retain(|(name, _)| name != "arrivals");
        admin.submit(&delete, &fields, &[]).await
    };

    late.execute("COMMIT").await.unwrap();
    let second = agree(&form).await;
    assert_eq!(second.status, 409);
    assert_says(&second.body, "4 waiting");

    app.db.execute(&format!("SELECT outbox.discard(1, '{{1}}'); {PUBLISH}")).await;
    let third = agree(&between(&second.body, "<main", "</main>")).await;
    assert_eq!((third.status, app.db.count("outbox.queue").await), (409, 4));

    assert_eq!(agree(&between(&third.body, "<main", "</main>")).await.status, 303);
    assert_eq!(app.db.count("outbox.queue").await, 0);
}

#[tokio::test]
async fn a_destination_that_keeps_collecting_can_be_deleted_with_all_that_arrives() {
    let Outage { app, destination, .. } = Outage::of(1).await;
    let admin = Session::of(&app, "admin").await;
    let question = admin
        .post(&format!("/console/destinations/{}/delete", text(&destination["id"])), &[])
        .await;
    assert_says(&question.body, "And any that arrive");
    app.db.execute(PUBLISH).await;

    assert_eq!(admin.confirm(&question.body).await.status, 303);

    assert_eq!(app.db.count("outbox.history WHERE state = 'discarded'").await, 2);
}
