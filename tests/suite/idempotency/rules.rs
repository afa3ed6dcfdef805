//! What counts as the same key and the same request, and which answers are kept.

use outboxd_tests::{App, json, order_of};

#[tokio::test]
async fn a_key_is_1_to_255_printable_characters() {
    let app = App::with_mugs(&[]).await;
    let order = || app.backend.place(&[("mug", 1)]);

    order().await.problem(400, "idempotency_key_missing");
    for key in
        ["", "\"\"", "\"open", "\"a\"b\"", "a\tb", "clé", &"k".repeat(256), &"k".repeat(4000)]
    {
        order().key(key).await.problem(400, "idempotency_key_malformed");
    }
    order().key("one").key("two").await.problem(400, "idempotency_key_malformed");
    assert_eq!(app.db.orders_and_events().await, (0, 0));

    for key in ["k", "K", &"k".repeat(255)] {
        order().key(key).await.expect(201);
    }
    assert_eq!(app.db.orders_and_events().await, (3, 3));
}

#[tokio::test]
async fn a_quoted_key_is_the_bare_one() {
    let app = App::with_mugs(&[]).await;
    let order = || app.backend.place(&[("mug", 1)]);
    for (bare, quoted) in [("abc", r#""abc""#), (r#"a"b\c"#, r#""a\"b\\c""#)] {
        assert!(!order().key(bare).await.is_replay());
        assert!(order().key(quoted).await.is_replay());
    }
}

#[tokio::test]
async fn spacing_and_member_order_do_not_make_another_request() {
    let app = App::with_mugs(&[]).await;
    let send = |body: &'static str| app.backend.call("POST", "/v1/orders").json_text(body).key("k");
    let first =
        send(r#"{"customer":{"email":"a@example.com"},"lines":[{"sku":"mug","quantity":1}]}"#)
            .await;

    let again = send(
        r#" { "lines": [ {"quantity": 1, "sku": "m\u0075g"} ],
              "customer": {"email": "a@example.com"} } "#,
    );

    let again = again.await;
    assert_eq!((again.status, again.is_replay(), again.body), (201, true, first.body));
}

#[tokio::test]
async fn a_key_cannot_be_used_for_another_body_or_path() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 500, 0).await;
    let delivery = || json!({"delta": 5, "reason": "delivery"});
    app.backend.post("/v1/products/mug/adjustments", delivery()).key("k").await.expect(201);
    let before = app.db.contents().await;

    for (path, body) in [
        ("/v1/products/mug/adjustments", json!({"delta": 6, "reason": "delivery"})),
        ("/v1/products/cap/adjustments", delivery()),
        ("/v1/orders", order_of(&[("mug", 1)])),
    ] {
        app.backend.post(path, body).key("k").await.problem(422, "idempotency_key_reused");
    }

    assert_eq!(app.db.contents().await, before);
    assert!(
        app.backend.post("/v1/products/mug/adjustments", delivery()).key("k").await.is_replay()
    );
}

#[tokio::test]
async fn a_late_duplicate_cannot_turn_a_refusal_into_an_order() {
    let app = App::with_mugs(&[]).await;
    let mut at_a_discount = order_of(&[("mug", 1)]);
    at_a_discount["expected_total"] = json!(1000);
    let requests = [
        ("out_of_stock", order_of(&[("mug", 11)])),
        ("unknown_product", order_of(&[("cap", 1)])),
        ("price_changed", at_a_discount),
    ];
    let mut refusals = Vec::new();
    for (code, request) in &requests {
        refusals.push(app.backend.post("/v1/orders", request.clone()).key(code).await);
    }
    app.product("mug", 1000, 10).await;
    app.product("cap", 500, 10).await;

    for ((code, request), first) in requests.into_iter().zip(refusals) {
        let again = app.backend.post("/v1/orders", request.clone()).key(code).await;
        again.problem(409, code);
        assert_eq!((again.is_replay(), again.body), (true, first.body));
        app.backend.post("/v1/orders", request).fresh_key().await.expect(201);
    }
}

#[tokio::test]
async fn checks_go_role_syntax_key_state_and_what_fails_early_is_not_stored() {
    let app = App::with_mugs(&[]).await;
    let broken = |client: &outboxd_tests::Client| client.call("POST", "/v1/orders").json_text("{");

    broken(&app.anonymous).key("k").await.problem(401, "unauthorized");
    broken(&app.operator).key("k").await.problem(403, "forbidden");
    broken(&app.backend).key("k").await.problem(400, "malformed_json");
    broken(&app.backend).await.problem(400, "malformed_json");
    app.backend.place(&[("ghost", 1)]).await.problem(400, "idempotency_key_missing");

    app.backend.place(&[("mug", 1)]).key("k").await.expect(201);
    app.operator.place(&[("mug", 1)]).key("k").await.problem(403, "forbidden");
    app.backend.place(&[("mug", 0)]).key("k").await.invalid("lines[0].quantity");
    app.backend.place(&[("ghost", 1)]).key("k").await.problem(422, "idempotency_key_reused");
}

#[tokio::test]
async fn keys_survive_a_rotation_and_the_storefront_has_its_own() {
    let app = App::with_mugs(&[]).await;
    let place = async |client: &outboxd_tests::Client| {
        client.place(&[("mug", 1)]).key("k").await.expect(201)
    };
    let (trusted, public) = (place(&app.backend).await, place(&app.storefront).await);
    assert_ne!(trusted["id"], public["id"]);

    for (role, first) in [("backend", &trusted), ("admin", &trusted), ("storefront", &public)] {
        let token =
            app.db.outboxd(&["keys", "create", "--role", role, "--name", "new"]).run().await.ok();
        assert_eq!(&place(&app.anonymous.with_token(&token)).await, first);
    }
    assert_eq!(app.db.orders_and_events().await, (2, 2));
}

#[tokio::test]
async fn a_repeat_gets_the_first_answer_even_when_the_order_has_moved_on() {
    let app = App::with_mugs(&[]).await;
    let order = app.backend.place(&[("mug", 1)]).key("k").await.expect(201);
    app.backend.step(&order, "cancel", json!({})).await.expect(200);

    assert_eq!(app.backend.place(&[("mug", 1)]).key("k").await.expect(201), order);
    assert_eq!(app.db.stock("mug").await, (10, 0));
}
