//! The catalogue and its ledger.

use outboxd_tests::{App, Call, at_once, json, merged, pluck};

fn adjust(app: &App, sku: &str, delta: i64) -> Call {
    let adjustment = json!({"delta": delta, "reason": "stocktaking"});
    app.backend.post(&format!("/v1/products/{sku}/adjustments"), adjustment).fresh_key()
}

#[tokio::test]
async fn put_creates_a_product_and_then_replaces_all_but_its_stock() {
    let app = App::start().await;
    let put = |price| {
        app.backend
            .put("/v1/products/mug", json!({"name": "Mug", "price": price, "currency": "eur"}))
    };
    assert_eq!(put(1200).await.expect(201)["available"], 0);
    adjust(&app, "mug", 10).await.expect(201);
    app.order(&[("mug", 2)]).await;

    let replaced = put(1500).await.expect(200);

    let expected = json!({"sku": "mug", "name": "Mug", "price": 1500, "currency": "EUR",
                          "on_hand": 10, "reserved": 2, "available": 8});
    assert_eq!(replaced, expected);
    assert_eq!(app.operator.get("/v1/products/mug").await.expect(200), expected);
}

#[tokio::test]
async fn a_sku_is_found_in_any_letter_case_but_never_overwritten_by_another() {
    let app = App::with_mugs(&[]).await;
    let other = json!({"name": "Other", "price": 1, "currency": "USD"});

    app.backend.put("/v1/products/MUG", other).await.problem(409, "sku_conflict");

    assert_eq!(app.backend.get("/v1/products/MUG").await.expect(200)["price"], 1200);
    assert_eq!(app.order(&[("Mug", 1)]).await["lines"][0]["sku"], "mug");
    app.backend.get("/v1/products/mu").await.problem(404, "not_found");
}

#[tokio::test]
async fn any_sku_can_be_put_ordered_and_paged_past() {
    let app = App::start().await;
    let skus = ["100%", "a", "a b", "a&b=c", "a+b", "a/b", "a?b#c", "o'neil", "tasse-é", "茶"];
    for sku in skus {
        let encoded: String = sku.bytes().map(|byte| format!("%{byte:02X}")).collect();
        app.product(&encoded, 100, 1).await;
        assert_eq!(app.order(&[(sku, 1)]).await["lines"][0]["sku"], sku);
    }

    assert_eq!(pluck(&app.backend.list("/v1/products?limit=1").await, "sku"), json!(skus));
    app.verify().await;
}

#[tokio::test]
async fn a_bad_product_or_adjustment_names_its_field_and_writes_nothing() {
    let app = App::with_mugs(&[]).await;
    let before = app.db.contents().await;
    let product = || json!({"name": "Mug", "price": 1, "currency": "USD"});

    for (field, value) in [
        ("name", json!(" ")),
        ("name", json!("a\0b")),
        ("name", json!("x".repeat(301))),
        ("price", json!(-1)),
        ("price", json!(12.99)),
        ("price", json!(u64::MAX)),
        ("currency", json!("dollars")),
        ("currency", json!("ZZZ")),
        ("on_hand", json!(5)),
    ] {
        app.backend
            .put("/v1/products/mug", merged(product(), json!({field: value})))
            .await
            .invalid(field);
    }
    for sku in ["%20", "a%00b", "a%0Ab", &"x".repeat(129)] {
        app.backend.put(&format!("/v1/products/{sku}"), product()).await.invalid("sku");
    }
    for (adjustment, field) in [
        (json!({"delta": 0, "reason": "x"}), "delta"),
        (json!({"delta": 1.5, "reason": "x"}), "delta"),
        (json!({"delta": 1}), "reason"),
        (json!({"reason": "x"}), "delta"),
        (json!({"delta": 1, "reason": "a\0b"}), "reason"),
    ] {
        app.backend
            .post("/v1/products/mug/adjustments", adjustment)
            .fresh_key()
            .await
            .invalid(field);
    }

    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn stock_goes_neither_below_what_is_reserved_nor_past_64_bits() {
    let app = App::with_mugs(&[]).await;
    app.order(&[("mug", 4)]).await;

    for delta in [-7, -i64::MAX, i64::MAX] {
        assert_eq!(
            adjust(&app, "mug", delta).await.problem(409, "stock_out_of_range")["field"],
            "delta"
        );
    }
    adjust(&app, "ghost", 1).await.problem(404, "not_found");
    let write_offs = at_once((0..20).map(|_| adjust(&app, "mug", -1))).await;

    assert_eq!(write_offs.iter().filter(|response| response.status == 201).count(), 6);
    assert_eq!(app.db.stock("mug").await, (4, 4));
    app.verify().await;
}

#[tokio::test]
async fn the_ledger_lists_every_movement_newest_first() {
    let app = App::with_mugs(&[]).await;
    app.product("cap", 500, 3).await;
    let (shipped, dropped) = (app.order(&[("mug", 2)]).await, app.order(&[("mug", 3)]).await);
    for (order, step) in [(&shipped, "confirm"), (&shipped, "fulfill"), (&dropped, "cancel")] {
        app.backend.step(order, step, json!({})).await.expect(200);
    }

    let ledger = app.backend.list("/v1/products/mug/adjustments?limit=2").await;

    let (shipped, dropped) = (&shipped["id"], &dropped["id"]);
    assert_eq!(
        pluck(&ledger, "reason"),
        json!(["released", "fulfilled", "reserved", "reserved", "delivery"])
    );
    assert_eq!(pluck(&ledger, "delta"), json!([0, -2, 0, 0, 10]));
    assert_eq!(pluck(&ledger, "reserved_delta"), json!([-3, -2, 3, 2, 0]));
    assert_eq!(pluck(&ledger, "order_id"), json!([dropped, shipped, dropped, shipped, null]));
    app.backend.get("/v1/products/ghost/adjustments").await.problem(404, "not_found");
}
