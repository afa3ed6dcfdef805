//! `/openapi.json`, and the routes that need no key.

use std::collections::BTreeSet;
use std::{env, fs};

use outboxd_tests::App;

use super::table::{ROUTES, Route};

const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");
const OPEN: [&str; 4] = ["/healthz", "/readyz", "/openapi.json", "/docs/"];

#[tokio::test]
async fn the_table_of_routes_is_complete() {
    let description = App::start().await.anonymous.get("/openapi.json").await.expect(200);

    let mut described = BTreeSet::new();
    for (path, methods) in description["paths"].as_object().unwrap() {
        let methods = methods.as_object().unwrap().keys().filter(|_| !OPEN.contains(&&**path));
        described.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }

    let tested: BTreeSet<_> = ROUTES.iter().map(|Route(line, ..)| line.to_string()).collect();
    let unmatched: Vec<_> = described.symmetric_difference(&tested).collect();
    assert!(unmatched.is_empty(), "the table and /openapi.json differ in {unmatched:?}");
}

#[tokio::test]
async fn the_committed_description_is_the_one_that_is_served() {
    let served = App::start().await.anonymous.get("/openapi.json").await.expect(200);
    let served = format!("{served:#}\n");
    if env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(COMMITTED, &served).unwrap();
    }

    let committed = fs::read_to_string(COMMITTED).unwrap();
    assert!(
        committed == served,
        "docs/openapi.json is stale: run `UPDATE_OPENAPI=1 cargo test description`"
    );
}

#[tokio::test]
async fn health_checks_and_docs_need_no_key() {
    let app = App::start().await;
    for path in OPEN {
        assert_eq!(app.anonymous.get(path).await.status, 200, "{path}");
    }
    assert_eq!(app.anonymous.get("/docs").await.header("location"), Some("/docs/"));
    let page = app.anonymous.get("/docs/").await.body;
    assert!(!page.contains("://"), "the page loads something from elsewhere: {page}");
}

#[tokio::test]
async fn an_unknown_path_or_method_is_a_problem_too() {
    let app = App::start().await;
    for path in ["/nothing", "/v1", "/v1/nothing", "/v1/orders/1/refund"] {
        app.admin.get(path).await.problem(404, "not_found");
    }
    let refusal = app.admin.delete("/v1/orders").await;
    refusal.problem(405, "method_not_allowed");
    assert_eq!(refusal.header("allow"), Some("POST, GET"));
    app.admin.delete("/healthz").await.problem(405, "method_not_allowed");
}
