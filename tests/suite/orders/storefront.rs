//! The public key: what it sees, and what keeps it from emptying the shop.

use outboxd_tests::{App, Call, at_once, json, merged, order_of};

const SHOP: &str = "https://shop.example";
const TWO_A_MINUTE: (&str, &str) = ("OUTBOXD_STOREFRONT_RATE", "2");

fn order(app: &App) -> Call {
    app.storefront.place(&[("mug", 1)])
}

#[tokio::test]
async fn the_storefront_sees_what_is_available_but_not_what_is_reserved() {
    let app = App::with_mugs(&[]).await;
    order(&app).fresh_key().await.expect(201);

    let mug = json!({"sku": "mug", "name": "Product mug", "price": 1200, "currency": "USD", "available": 9});
    assert_eq!(app.storefront.get("/v1/products/mug").await.expect(200), mug);
    assert_eq!(app.storefront.list("/v1/products").await, [mug]);
}

#[tokio::test]
async fn the_storefront_sets_neither_charges_nor_its_own_expiry() {
    let app = App::with_mugs(&[]).await;
    let discount = json!([{"label": "Mine", "amount": -1200}]);
    for (field, value) in [("charges", discount), ("expires_at", json!("2999-01-01T00:00:00Z"))] {
        let request = merged(order_of(&[("mug", 1)]), json!({field: value}));
        let refusal = app.storefront.post("/v1/orders", request).fresh_key().await;
        assert_eq!(refusal.problem(403, "forbidden")["field"], field);
    }
    assert_eq!(app.db.orders_and_events().await, (0, 0));
}

#[tokio::test]
async fn the_cap_on_units_counts_all_lines_and_binds_only_the_storefront() {
    let app = App::with_mugs(&[("OUTBOXD_STOREFRONT_MAX_UNITS", "3")]).await;

    app.storefront.place(&[("mug", 2), ("mug", 2)]).fresh_key().await.invalid("lines");
    app.storefront.place(&[("mug", 2), ("mug", 1)]).fresh_key().await.expect(201);
    app.order(&[("mug", 4)]).await;

    assert_eq!(app.db.stock("mug").await, (10, 7));
}

#[tokio::test]
async fn past_the_rate_limit_new_orders_are_429_and_repeats_still_get_their_answer() {
    let app = App::with_mugs(&[TWO_A_MINUTE]).await;
    let first = order(&app).key("first").await;
    order(&app).key("second").await.expect(201);

    let limited = order(&app).key("third").await;

    limited.problem(429, "rate_limited");
    let wait: u32 = limited.header("retry-after").unwrap().parse().unwrap();
    assert!((1..=60).contains(&wait), "{wait}");
    let repeat = order(&app).key("first").await;
    assert_eq!((repeat.status, &repeat.body, repeat.is_replay()), (201, &first.body, true));
    app.storefront.get("/v1/products").await.expect(200);
    app.order(&[("mug", 1)]).await;

    // The 429 was not stored: a process that has not seen this address takes the same key.
    let second = app.second_api().await;
    app.storefront.at(&second.url()).place(&[("mug", 1)]).key("third").await.expect(201);
    assert!(
        order(&app).key("third").await.is_replay(),
        "the process at its limit finds that answer"
    );
    assert_eq!(app.db.stock("mug").await, (10, 4));
}

#[tokio::test]
async fn a_burst_of_repeats_past_the_rate_limit_is_never_told_that_its_order_was_refused() {
    let app = App::with_mugs(&[TWO_A_MINUTE]).await;

    let responses = at_once((0..10).map(|_| order(&app).key("impatient"))).await;

    assert!(responses.iter().all(|each| each.body == responses[0].body), "{responses:#?}");
    assert_eq!(app.db.orders_and_events().await, (1, 1));
}

async fn statuses_from(app: &App, forwarded_for: &[&str]) -> Vec<u16> {
    let mut statuses = Vec::new();
    for addresses in forwarded_for {
        statuses.push(order(app).header("X-Forwarded-For", addresses).fresh_key().await.status);
    }
    statuses
}

#[tokio::test]
async fn x_forwarded_for_is_ignored_unless_the_peer_is_a_trusted_proxy() {
    for trusted in ["10.0.0.0/8", "none"] {
        let app = App::with_mugs(&[TWO_A_MINUTE, ("OUTBOXD_TRUSTED_PROXIES", trusted)]).await;
        assert_eq!(
            statuses_from(&app, &["192.0.2.1", "192.0.2.2", "192.0.2.3"]).await,
            [201, 201, 429]
        );
    }
}

#[tokio::test]
async fn behind_trusted_proxies_the_client_is_the_last_address_that_is_not_one_of_them() {
    let app =
        App::with_mugs(&[TWO_A_MINUTE, ("OUTBOXD_TRUSTED_PROXIES", "127.0.0.1/32,10.0.0.0/8")])
            .await;

    let one_client =
        ["192.0.2.1", "192.0.2.1, 10.1.1.1", "198.51.100.7, 192.0.2.1", "junk, 192.0.2.1"];
    assert_eq!(statuses_from(&app, &one_client).await, [201, 201, 429, 429]);
    assert_eq!(statuses_from(&app, &["192.0.2.2"]).await, [201]);
    let one_network = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:1::1"];
    assert_eq!(statuses_from(&app, &one_network).await, [201, 201, 429, 201]);
}

fn preflight(app: &App, origin: &str) -> Call {
    let call = app.anonymous.call("OPTIONS", "/v1/orders").header("Origin", origin);
    call.header("Access-Control-Request-Method", "POST")
        .header("Access-Control-Request-Headers", "authorization,content-type,idempotency-key")
}

#[tokio::test]
async fn a_listed_origin_can_read_every_answer_and_the_headers_that_retries_need() {
    let origins = format!("https://other.example,{SHOP}");
    let app = App::with_mugs(&[TWO_A_MINUTE, ("OUTBOXD_CORS_ORIGINS", &origins)]).await;
    let allowed = preflight(&app, SHOP).await;
    assert!(allowed.status < 300, "{allowed:?}");
    assert_eq!(allowed.header("access-control-allow-origin"), Some(SHOP));
    assert!(allowed.header("access-control-allow-headers").unwrap().contains("idempotency-key"));

    for (call, status) in [
        (order(&app), 400),
        (app.anonymous.place(&[("mug", 1)]), 401),
        (app.storefront.get("/v1/orders"), 403),
        (app.storefront.get("/v1/nothing"), 404),
        (app.storefront.place(&[]).fresh_key(), 422),
        (order(&app).fresh_key(), 201),
        (app.storefront.place(&[("mug", 99)]).fresh_key(), 409),
        (order(&app).fresh_key(), 429),
    ] {
        let response = call.header("Origin", SHOP).await;
        response.expect(status);
        assert_eq!(response.header("access-control-allow-origin"), Some(SHOP), "{status}");
        let exposed = response.header("access-control-expose-headers").unwrap().to_lowercase();
        assert!(
            exposed.contains("retry-after") && exposed.contains("idempotent-replayed"),
            "{exposed}"
        );
    }
}

#[tokio::test]
async fn other_origins_are_not_allowed_and_by_default_none_is() {
    for (env, origin) in
        [(&[("OUTBOXD_CORS_ORIGINS", SHOP)][..], "https://shop.example.net"), (&[], SHOP)]
    {
        let app = App::start_with(env).await;
        let read = app.storefront.get("/v1/products").header("Origin", origin);
        for response in at_once([preflight(&app, origin), read]).await {
            assert_eq!(response.header("access-control-allow-origin"), None);
        }
    }
}

#[tokio::test]
async fn a_page_may_send_the_headers_that_its_monitoring_adds() {
    let app = App::start_with(&[("OUTBOXD_CORS_ORIGINS", SHOP)]).await;
    let wanted = "authorization,baggage,sentry-trace,traceparent,tracestate,x-datadog-trace-id";
    let preflight = app.anonymous.call("OPTIONS", "/v1/orders").header("Origin", SHOP);

    let answer = preflight
        .header("Access-Control-Request-Method", "POST")
        .header("Access-Control-Request-Headers", wanted)
        .await;

    assert_eq!((answer.status, answer.header("access-control-allow-headers")), (200, Some(wanted)));
}
