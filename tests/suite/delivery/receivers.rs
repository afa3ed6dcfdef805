//! Receivers that misbehave, and ones that may not be reached.

use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use outboxd_tests::{
    App, Authority, Nginx, Receiver, Reply, eventually, json, optional_program, run_example, text,
};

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

#[tokio::test]
async fn a_secret_that_is_echoed_in_part_or_in_another_form_is_masked() {
    let hook = Hook::start(attempts(1)).await;
    let url = hook.receiver.url().replace("://", "://shop:pass%2Fword1@") + "?sig=ab%2Bcd%2Fef%3D";
    let headers = json!({"Cookie": "session=COOKIE-SECRET; theme=dark", "X-Login": "Basic dXNlcjpodW50ZXIyMg=="});
    hook.patch(json!({"url": url, "headers": headers})).await;
    hook.receiver.script(|request| {
        let echo =
            ["cookie", "authorization"].map(|name| request.header(name).unwrap()).join(" | ");
        Reply::status(400).body(format!(
            r#"{echo} | bad session COOKIE-SECRET | user:hunter22 | {{"sig": "ab+cd\/ef="}}"#
        ))
    });
    let _worker = hook.app.worker().await;

    let failed = reaches(&hook.app, &hook.publish("key", "one").await, "failed").await;

    let expected = r#"*** | Basic *** | bad session *** | user:*** | {"sig": "***"}"#;
    assert_eq!(of_attempts(&failed, "response"), json!([expected]));
}

#[tokio::test]
async fn a_header_that_is_partly_masked_is_refused_and_the_real_one_stays() {
    let hook = Hook::start(json!({"headers": {"Authorization": "Bearer real-token"}})).await;
    for masked in ["Bearer ***", "****", "*** x"] {
        let patch = json!({"headers": {"Authorization": masked}});
        hook.app.admin.patch(&hook.path(), patch).await.invalid("headers.Authorization");
    }
    let _worker = hook.app.worker().await;

    hook.publish("key", "one").await;

    assert_eq!(
        hook.receiver.wait_for(1).await[0].header("authorization"),
        Some("Bearer real-token")
    );
}

#[tokio::test]
async fn a_200_with_a_sloppy_header_is_delivered_once() {
    let hook = Hook::start(attempts(1)).await;
    let _worker = hook.app.worker().await;
    let many = (0..300)
        .fold(Reply::ok(), |reply, number| reply.header("Set-Cookie", &format!("a{number}=b")));

    for reply in [
        Reply::ok().header("X-Powered-By ", "PHP"),
        Reply::ok().header("X-Folded", "one\r\n two"),
        Reply::ok().header("Bad Name", "x"),
        Reply::ok().header("X-Fine", "x\r\nno colon here"),
        Reply::ok().header("X-Control", "a\u{1}b"),
        many,
    ] {
        hook.receiver.next(reply);
        reaches(&hook.app, &hook.publish("key", "one").await, "delivered").await;
    }
}

#[tokio::test]
async fn after_one_timeout_no_connection_that_was_open_is_used_again() {
    let hook = Hook::start(merged(attempts(2), json!({"timeout_ms": 1000}))).await;
    let app = &hook.app;
    hook.receiver.always(Reply::ok().delay(Duration::from_millis(100)));
    publish_series(app, "thing.changed", 10, "NULL").await;
    let _worker = app.worker().await;
    drained(app).await;
    let stalled = hook.receiver.connections();
    assert!(stalled > 2);
    hook.receiver.script(
        move |request| if request.connection < stalled { Reply::hang() } else { Reply::ok() },
    );

    let delivery = reaches(app, &hook.publish("key", "one").await, "delivered").await;

    assert_eq!(of_attempts(&delivery, "error"), json!(["timeout", null]));
}

#[tokio::test]
async fn nginx_that_offers_http2_gets_every_event_at_the_first_attempt() {
    let authority = Authority::generate();
    let Some(nginx) = Nginx::start("return 204;", Some(&authority)).await else { return };
    let hook = Hook::start(json!({"url": nginx.url()})).await;
    // nginx ends a connection after 1,000 requests.
    publish_series(&hook.app, "thing.changed", 5000, "n::text").await;

    let _worker = hook.app.worker_with(&[("OUTBOXD_CA_FILE", authority.pem_path())]).await;

    wait_for_rows(&hook.app, "outbox.history", 5000).await;
    assert_eq!(hook.app.db.count("outbox.history WHERE attempt_count > 1").await, 0);
    assert!(nginx.access_log().iter().all(|line| line.contains("HTTP/1.1")));
}

#[tokio::test]
async fn a_tls_error_says_what_to_change() {
    let Some(openssl) = optional_program("openssl") else { return };
    let (app, folder, authority) =
        (App::start().await, tempfile::tempdir().unwrap(), Authority::generate());
    let [self_signed, proper] =
        ["self.pem", "proper.pem"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&proper, &authority.server_pem).unwrap();
    let make =
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext basicConstraints=CA:TRUE";
    let made = Command::new(&openssl)
        .args(make.split(' '))
        .args(["-keyout", &self_signed, "-out", &self_signed])
        .output();
    assert!(made.unwrap().status.success());

    for (certificate, trusted, options, advice) in [
        (&self_signed, &*self_signed, &[][..], "CA:FALSE"),
        (
            &proper,
            authority.pem_path(),
            &["-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-SHA"],
            "CBC ciphers are not supported",
        ),
        (&proper, &self_signed, &[], "OUTBOXD_CA_FILE"),
    ] {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let serve =
            [&["s_server", "-www", "-accept", &address, "-cert", certificate], options].concat();
        let _server = run_example(&openssl, &serve, &[]);
        eventually("it listens", async || std::net::TcpStream::connect(&address).is_ok()).await;
        let destination = json!({"name": address, "url": format!("https://{address}/")});
        app.admin.post("/v1/destinations", destination).await.expect(201);

        let test = app
            .db
            .outboxd(&["destinations", "test", &address, "--json"])
            .env("OUTBOXD_CA_FILE", trusted)
            .run()
            .await;

        let result: outboxd_tests::Value = test.stdout.parse().unwrap();
        assert!(result["error"] == "tls" && text(&result["response"]).contains(advice), "{result}");
    }
}
