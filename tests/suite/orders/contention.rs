//! G3 and G6: many buyers, and products that somebody else holds.

use std::time::Duration;

use outboxd_tests::{App, at_once, eventually, eventually_within, json};

#[tokio::test]
async fn fifty_buyers_of_five_units_make_five_orders() {
    let app = App::start().await;
    app.product("mug", 1200, 5).await;
    let second = app.second_api().await;
    let apis = [app.backend.clone(), app.backend.at(&second.url())];

    let responses =
        at_once((0..50).map(|buyer| apis[buyer % 2].place(&[("mug", 1)]).fresh_key())).await;

    let refused: Vec<_> = responses.iter().filter(|response| response.status != 201).collect();
    assert_eq!(refused.len(), 45);
    for refusal in refused {
        refusal.problem(409, "out_of_stock");
    }
    assert_eq!(app.db.orders_and_events().await, (5, 5));
    assert_eq!(app.db.stock("mug").await, (5, 5));
    app.verify().await;
}

#[tokio::test]
async fn lines_in_opposite_orders_through_two_processes_do_not_deadlock() {
    let app = App::start().await;
    app.product("a", 100, 200).await;
    app.product("b", 100, 200).await;
    let second = app.second_api().await;
    let other = app.backend.at(&second.url());

    for _ in 0..10 {
        let pairs = (0..10).flat_map(|_| {
            [app.backend.place(&[("a", 1), ("b", 1)]), other.place(&[("b", 1), ("a", 1)])]
        });
        for response in at_once(pairs.map(|call| call.fresh_key())).await {
            response.expect(201);
        }
    }

    assert_eq!((app.db.stock("a").await, app.db.stock("b").await), ((200, 200), (200, 200)));
    app.verify().await;
}

#[tokio::test]
async fn a_locked_product_holds_up_only_its_own_buyers() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 500, 100).await;
    let earlier = app.order(&[("mug", 1)]).await;
    let lock = app.db.lock_product("cap").await;

    // More of them than the pool has connections.
    let waiting: Vec<_> =
        (0..60).map(|_| app.backend.place(&[("cap", 1)]).fresh_key().spawn()).collect();
    app.db.wait_for_blocked(1).await;
    app.order(&[("mug", 1)]).await;
    app.backend.step(&earlier, "cancel", json!({})).await.expect(200);
    app.backend.get("/v1/products/cap").await.expect(200);
    assert!(waiting.iter().all(|buyer| !buyer.is_finished()));

    drop(lock);
    for buyer in waiting {
        buyer.await.unwrap().unwrap().expect(201);
    }
    assert_eq!(app.db.stock("cap").await, (100, 60));
}

#[tokio::test]
async fn a_buyer_of_a_product_that_stays_locked_is_told_to_send_the_same_request_again() {
    let app = App::with_mugs(&[]).await;
    let lock = app.db.lock_product("mug").await;

    let response = app.backend.place(&[("mug", 1)]).key("patient").await;

    response.expect(503);
    assert!(response.header("retry-after").is_some());
    drop(lock);
    app.backend.place(&[("mug", 1)]).key("patient").await.expect(201);
    assert_eq!(app.db.orders_and_events().await, (1, 1));
}

#[tokio::test]
async fn a_process_frozen_inside_a_transaction_loses_its_product_and_its_key() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 500, 10).await;
    let doomed = app.second_api().await;
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let first_try = app.backend.at(&doomed.url()).place(&[("cap", 1)]).key("frozen").spawn();
    app.db.wait_for_blocked(1).await;
    doomed.freeze();
    drop(suspension);
    let holds_its_locks = async || {
        app.db.sessions("state = 'idle in transaction' AND backend_xid IS NOT NULL").await == 1
    };
    eventually("the frozen process's statement ends", holds_its_locks).await;

    app.order(&[("mug", 1)]).await;
    assert!(holds_its_locks().await, "another product did not wait for the frozen process");

    let resend = || app.backend.place(&[("cap", 1)]).key("frozen");
    let sells = async || resend().await.status == 201;
    eventually_within(Duration::from_secs(20), "the product sells again", sells).await;
    doomed.thaw();
    let late = first_try.await.unwrap().unwrap();
    assert!(late.status >= 500 || late.body == resend().await.body, "{late:?}");
    assert_eq!(app.db.stock("cap").await, (10, 1));
    app.verify().await;
}
