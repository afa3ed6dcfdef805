//! Receivers that misbehave, and ones that may not be reached.

use outboxd_tests::{App, Receiver, Reply, json};

use super::support::*;

#[tokio::test]
async fn a_200_with_an_endless_or_trickling_body_is_delivered() {
    let hook = Hook::start(json!({"timeout_ms": 300_000})).await;
    let _worker = hook.app.worker().await;

    for reply in [Reply::ok().endless(), Reply::ok().trickle()] {
        hook.receiver.next(reply);
        let delivery = reaches(&hook.app, &hook.publish("key", "one").await, "delivered").await;

        assert_eq!(delivery["attempt_count"], 1);
        assert!(delivery["attempts"][0]["response"].as_str().unwrap().len() <= 512);
    }
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (hook, elsewhere) = (Hook::start(attempts(2)).await, Receiver::start().await);
    for status in [302, 307] {
        hook.receiver.next(Reply::status(status).header("Location", &elsewhere.url()));
    }
    let _worker = hook.app.worker().await;

    let delivery = reaches(&hook.app, &hook.publish("key", "one").await, "failed").await;

    assert_eq!(of_attempts(&delivery, "status"), json!([302, 307]));
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn a_request_on_a_kept_connection_that_closes_goes_again_under_the_same_id() {
    let hook = Hook::start(attempts(3)).await;
    hook.receiver.next(Reply::ok());
    hook.receiver.next(Reply::hang_up());
    let _worker = hook.app.worker().await;
    reaches(&hook.app, &hook.publish("key", "one").await, "delivered").await;

    let event = hook.publish("key", "two").await;

    reaches(&hook.app, &event, "delivered").await;
    let requests = hook.receiver.requests();
    let seen: Vec<_> = requests[1..].iter().map(|r| (r.id(), r.connection)).collect();
    assert_eq!(seen, [(&*event, 0), (&*event, 1)]);
}

#[tokio::test]
async fn a_loopback_receiver_that_is_not_allowed_gets_no_connection() {
    let (app, receiver, proxy) =
        (App::start().await, Receiver::start().await, Receiver::start().await);
    let strict = app.db.outboxd(&["api"]).env_remove("OUTBOXD_ALLOW_NETWORKS").start().await;
    let literals = ["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"];
    let url = |host| format!("http://{host}:{}/hook", receiver.port());
    for host in literals {
        let destination = json!({"name": "refused", "url": url(host)});
        app.admin.at(&strict.url()).post("/v1/destinations", destination).await.invalid("url");
    }
    for host in literals.into_iter().chain(["localhost"]) {
        app.webhook(&receiver, merged(attempts(1), json!({"url": url(host)}))).await;
    }
    let proxy_url = format!("http://127.0.0.1:{}", proxy.port());
    let env =
        [("OUTBOXD_ALLOW_NETWORKS", ""), ("HTTP_PROXY", &proxy_url), ("ALL_PROXY", &proxy_url)];
    let _worker = app.worker_with(&env).await;

    app.publish("thing.changed", None, json!({})).await;

    app.wait_for_deliveries("state=failed&last_error=forbidden_address", 6).await;
    assert_eq!((receiver.connections(), proxy.connections()), (0, 0));
}

#[tokio::test]
async fn tokens_in_the_url_and_headers_reach_no_log_and_no_stored_error() {
    let mut hook = Hook::start(attempts(2)).await;
    let url = format!("{}/Path0Secret1?token=query-secret", hook.receiver.url());
    hook.patch(json!({"url": url, "headers": {"Authorization": "Bearer header-secret"}})).await;
    hook.receiver.next(Reply::hang_up());
    hook.receiver.script(|request| {
        Reply::status(404).body(format!("{} {:?}", request.path, request.header("authorization")))
    });
    let worker = hook.app.worker().await;

    let echoed = reaches(&hook.app, &hook.publish("a", "one").await, "failed").await;
    hook.receiver.stop().await;
    let refused = reaches(&hook.app, &hook.publish("b", "two").await, "failed").await;

    let audit = json!(audit(&hook.app).await);
    let all = format!("{echoed}{refused}{audit}{}{}", worker.logs(), hook.app.api.logs());
    assert!(all.contains("/hook/***?token=***"), "{all}");
    for secret in ["Path0Secret1", "query-secret", "header-secret"] {
        assert!(!all.contains(secret), "{all}");
    }
}
