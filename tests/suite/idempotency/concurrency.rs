//! Repeats that come while the first request is still running.

use outboxd_tests::{App, at_once};

#[tokio::test]
async fn twenty_requests_under_one_key_through_two_processes_make_one_order() {
    let app = App::with_mugs(&[]).await;
    let second = app.second_api().await;
    let apis = [app.backend.clone(), app.backend.at(&second.url())];

    for round in 1..=5 {
        let key = format!("checkout-{round}");
        let responses = at_once((0..20).map(|n| apis[n % 2].place(&[("mug", 2)]).key(&key))).await;

        for response in &responses {
            assert_eq!((response.status, &response.body), (201, &responses[0].body));
        }
        assert_eq!(responses.iter().filter(|response| !response.is_replay()).count(), 1);
        assert_eq!(app.db.orders_and_events().await, (round, round));
        assert_eq!(app.db.stock("mug").await, (10, 2 * round));
    }
}

#[tokio::test]
async fn of_different_requests_under_one_key_at_once_only_one_takes_effect() {
    let app = App::with_mugs(&[]).await;

    let responses =
        at_once((1..=10).map(|units| app.backend.place(&[("mug", units)]).key("k"))).await;

    let (won, lost): (Vec<_>, Vec<_>) =
        (1..).zip(responses).partition(|(_, each)| each.status == 201);
    assert_eq!(won.len(), 1);
    assert_eq!(app.db.stock("mug").await, (10, won[0].0));
    for (_, response) in lost {
        response.problem(422, "idempotency_key_reused");
    }
}

#[tokio::test]
async fn a_repeat_waits_a_few_seconds_for_the_first_and_is_then_told_to_come_back() {
    let app = App::with_mugs(&[]).await;
    let second = app.second_api().await;
    let repeat = || app.backend.at(&second.url()).place(&[("mug", 1)]).key("k");
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let first = app.backend.place(&[("mug", 1)]).key("k").spawn();
    app.db.wait_for_blocked(1).await;

    let early = repeat().await;
    let waiting = repeat().spawn();
    drop(suspension);

    early.problem(409, "request_in_flight");
    assert!(early.header("retry-after").is_some());
    let (first, waiting) = (first.await.unwrap().unwrap(), waiting.await.unwrap().unwrap());
    assert_eq!(waiting.expect(201), first.expect(201));
    assert_eq!(app.db.orders_and_events().await, (1, 1));
}
