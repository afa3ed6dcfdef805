//! Confirm, fulfill, cancel and extend.

use outboxd_tests::{App, Receiver, at_once, json, merged, order_of, text};

#[tokio::test]
async fn an_order_is_confirmed_and_fulfilled_and_its_events_follow_its_steps() {
    let app = App::with_mugs(&[]).await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    let request = merged(order_of(&[("mug", 2)]), json!({"metadata": {"cart": 7, "paid": false}}));
    let order = app.storefront.post("/v1/orders", request).fresh_key().await.expect(201);

    let payment = json!({"expected_total": 2400, "metadata": {"paid": true}});
    let confirmed = app.backend.step(&order, "confirm", payment).await.expect(200);
    assert_eq!(confirmed["status"], "confirmed");
    assert_eq!(confirmed["metadata"], json!({"paid": true}));
    assert_eq!(confirmed["customer_metadata"], json!({"cart": 7, "paid": false}));
    assert!(order["expires_at"].is_string() && confirmed["expires_at"].is_null());
    assert_eq!(app.db.stock("mug").await, (10, 2));

    let with_no_body =
        app.backend.call("POST", &format!("/v1/orders/{}/fulfill", text(&order["id"])));
    let fulfilled = with_no_body.await.expect(200);
    assert_eq!((&fulfilled["status"], &fulfilled["version"]), (&json!("fulfilled"), &json!(3)));
    assert_eq!(app.db.stock("mug").await, (8, 0));

    let _worker = app.worker().await;
    let webhooks = receiver.wait_for(3).await;
    let types: Vec<_> = webhooks.iter().map(|webhook| webhook.event_type()).collect();
    assert_eq!(types, ["order.created", "order.confirmed", "order.fulfilled"]);
    assert_eq!(
        [&webhooks[1].json()["data"], &webhooks[2].json()["data"]],
        [&confirmed, &fulfilled]
    );
    app.verify().await;
}

#[tokio::test]
async fn cancelling_gives_the_units_back_and_says_who_and_why() {
    let app = App::with_mugs(&[]).await;
    let order = app.order(&[("mug", 10)]).await;
    app.backend.step(&order, "confirm", json!({})).await.expect(200);

    let cancelled =
        app.backend.step(&order, "cancel", json!({"reason": "refunded"})).await.expect(200);

    assert_eq!([&cancelled["cancelled_by"], &cancelled["cancel_reason"]], ["shop", "refunded"]);
    assert_eq!(app.db.stock("mug").await, (10, 0));
    assert_eq!(
        app.db.events_of(&order).await,
        ["order.created", "order.confirmed", "order.cancelled"]
    );
}

#[tokio::test]
async fn a_repeated_step_is_200_an_impossible_one_409_and_neither_changes_anything() {
    let app = App::with_mugs(&[]).await;
    let cases: [(&[&str], &[&str], &[&str]); 4] = [
        (&[], &[], &["fulfill"]),
        (&["confirm"], &["confirm"], &["extend"]),
        (&["confirm", "fulfill"], &["confirm", "fulfill"], &["cancel", "extend"]),
        (&["cancel"], &["cancel"], &["confirm", "fulfill", "extend"]),
    ];
    for (taken, repeated, impossible) in cases {
        let order = app.order(&[("mug", 1)]).await;
        for step in taken {
            app.backend.step(&order, step, json!({})).await.expect(200);
        }
        let (shown, before) = (app.backend.read(&order).await.expect(200), app.db.contents().await);

        for step in repeated {
            assert_eq!(app.backend.step(&order, step, json!({})).await.expect(200), shown);
        }
        for step in impossible {
            app.backend.step(&order, step, json!({})).await.problem(409, "invalid_transition");
        }
        assert_eq!(app.db.contents().await, before, "after {taken:?}");
    }
}

#[tokio::test]
async fn a_payment_of_another_amount_does_not_confirm() {
    let app = App::with_mugs(&[]).await;
    let order = app.order(&[("mug", 2)]).await;

    let refusal = app.backend.step(&order, "confirm", json!({"expected_total": 1200})).await;

    assert_eq!(refusal.problem(409, "total_mismatch")["field"], "expected_total");
    assert_eq!(app.db.events_of(&order).await, ["order.created"]);
}

#[tokio::test]
async fn an_order_that_does_not_exist_is_404() {
    let app = App::start().await;
    for id in ["00000000-0000-7000-8000-000000000000", "42", "%00"] {
        let order = json!({"id": id});
        app.backend.read(&order).await.problem(404, "not_found");
        app.backend.step(&order, "confirm", json!({})).await.problem(404, "not_found");
    }
}

#[tokio::test]
async fn of_fulfill_and_cancel_at_once_exactly_one_wins() {
    let app = App::start().await;
    app.product("mug", 1200, 30).await;
    let second = app.second_api().await;
    let other = app.backend.at(&second.url());
    let mut shipped = 0;

    for _ in 0..30 {
        let order = app.order(&[("mug", 1)]).await;
        app.backend.step(&order, "confirm", json!({})).await.expect(200);
        let race = [
            app.backend.step(&order, "fulfill", json!({})),
            other.step(&order, "cancel", json!({})),
        ];
        let winner = match at_once(race).await.iter().map(|each| each.status).collect::<Vec<_>>()[..]
        {
            [200, 409] => "order.fulfilled",
            [409, 200] => "order.cancelled",
            ref statuses => panic!("{statuses:?}"),
        };
        assert_eq!(app.db.events_of(&order).await[2..], [winner]);
        shipped += i64::from(winner == "order.fulfilled");
    }

    assert_eq!(app.db.stock("mug").await, (30 - shipped, 0));
    app.verify().await;
}
