//! What the description rules out is refused, in plain words.

use outboxd_tests::{App, json, text};

#[tokio::test]
async fn an_empty_filter_is_refused_rather_than_matching_everything() {
    let app = App::start().await;
    app.backend.get("/v1/orders?email=").await.invalid("email");
    app.backend.get("/v1/orders?cursor=").await.expect(200);
}

#[tokio::test]
async fn a_value_of_the_wrong_shape_is_named_with_its_cause_and_changes_nothing() {
    let app = App::with_mugs(&[]).await;
    let before = app.db.contents().await;
    let order = |customer: &str, rest: &str| {
        ("orders", format!(r#"{{"customer": {customer}, "lines": {rest}}}"#))
    };
    let (ada, mug) = (r#"{"email": "ada@example.com"}"#, r#"[{"sku": "mug", "quantity": 1}]"#);
    let hook = |rest: &str| {
        ("destinations", format!(r#"{{"name": "a", "url": "http://127.0.0.1/", {rest}}}"#))
    };
    let discard = |filter: &str| ("deliveries/discard", format!(r#"{{"filter": {filter}}}"#));
    let cases = [
        (order(r#"["ada@example.com", null]"#, mug), "customer", "must be an object"),
        (order(ada, r#"[["mug", 1]]"#), "lines[0]", "must be an object"),
        (order(ada, "{}"), "lines", "must be an array"),
        (order("{}", mug), "customer.email", "is required"),
        (order(r#"{"email": 5}"#, mug), "customer.email", "must be a string"),
        (
            order(r#"{"mail": ""}"#, mug),
            "customer.mail",
            "is not a known field; those are email, name",
        ),
        (
            order(ada, &format!(r#"{mug}, "metadata": {{"a": 1, "a": 2}}"#)),
            "metadata.a",
            "is given twice",
        ),
        (hook(r#""retry": [3]"#), "retry", "must be an object"),
        (hook(r#""name": "b""#), "name", "is given twice"),
        (hook(r#""headers": "Bearer secret""#), "headers", "must be an object"),
        (hook(r#""ordered": "false""#), "ordered", "must be true or false"),
        (hook(r#""rate_per_second": "1""#), "rate_per_second", "must be a number"),
        (discard(r#"{"state": "failed", "event": 7}"#), "filter.event", "must be a UUID"),
        (discard(r#"{"state": "failed", "event": "7"}"#), "filter.event", "must be a UUID"),
    ];

    for ((path, body), field, detail) in cases {
        let call = app.admin.call("POST", &format!("/v1/{path}")).json_text(body.clone());
        let problem = call.fresh_key().await.problem(422, "invalid_field");
        assert_eq!((text(&problem["field"]), text(&problem["detail"])), (field, detail), "{body}");
    }
    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn a_dry_run_asked_for_in_the_query_is_refused_rather_than_run_for_real() {
    let app = App::start().await;
    let all_pending = json!({"filter": {"state": "pending"}});
    app.operator.post("/v1/deliveries/discard?dry_run=true", all_pending).await.invalid("dry_run");
}

#[tokio::test]
async fn a_misspelt_option_of_a_destination_is_refused_even_when_it_is_null() {
    let app = App::start().await;
    let create = |value| {
        let misspelt = json!({"name": "a", "url": "http://127.0.0.1/", "timeout": value});
        app.admin.post("/v1/destinations", misspelt)
    };
    create(json!(null)).await.invalid("timeout");
    let problem = create(json!(5)).await.problem(422, "invalid_field");
    assert!(text(&problem["detail"]).contains("timeout_ms"), "{problem}");
}
