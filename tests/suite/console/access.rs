use outboxd_tests::App;

use super::{Outage, Session, assert_says, audited, delivery_page, form};

#[tokio::test]
async fn only_operator_and_admin_keys_log_in() {
    let app = App::start().await;
    let key = |role| app.db.token(role);
    let cases = [
        (key("operator"), 303),
        (key("admin"), 303),
        (key("backend"), 403),
        (key("storefront"), 403),
        ("obx_admin_unknown", 401),
        ("", 401),
    ];
    for (key, status) in cases {
        let response = form(&app.anonymous, "/console/login", &[("key", key)]).await;
        assert_eq!(response.status, status, "{key}");
        assert_eq!(response.header("set-cookie").is_some(), status == 303);
    }
    assert_eq!(app.db.count("outbox.console_sessions").await, 2);
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_secure_behind_https() {
    let app = App::start().await;
    let key = app.db.token("operator");
    let log_in = || form(&app.anonymous, "/console/login", &[("key", key)]);

    let plain = log_in().await;
    let cookie = plain.header("set-cookie").unwrap();
    for flag in ["; HttpOnly", "; SameSite=Lax", "; Path=/console"] {
        assert!(cookie.contains(flag), "{cookie}");
    }
    assert!(!cookie.contains("; Secure") && !cookie.contains(key), "{cookie}");

    let by_proxy = log_in().header("X-Forwarded-Proto", "https");
    let by_browser = log_in().header("Origin", &app.api.url().replace("http:", "https:"));
    for call in [by_proxy, by_browser] {
        assert!(call.await.header("set-cookie").unwrap().contains("; Secure"));
    }
}

#[tokio::test]
async fn logging_in_leads_to_the_wanted_page_and_never_elsewhere() {
    let app = App::start().await;
    let asked = app.anonymous.get("/console/deliveries?state=failed").await;
    let login = asked.header("location").unwrap();
    let wanted = r#"name="next" value="/console/deliveries?state=failed""#;
    assert!(app.anonymous.get(login).await.body.contains(wanted));

    let cases = [
        ("/console/audit", "/console/audit"),
        ("//example.com", "/console"),
        ("https://example.com/console", "/console"),
        ("/console\r\nX: y", "/console"),
    ];
    for (next, reached) in cases {
        let fields = [("key", app.db.token("operator")), ("next", next)];
        let response = form(&app.anonymous, "/console/login", &fields).await;
        assert_eq!(response.header("location"), Some(reached));
    }
}

#[tokio::test]
async fn a_session_ends_on_logout_revocation_and_expiry() {
    let app = App::start().await;
    let is_over = async |session: &Session| {
        let response = session.get("/console").await;
        response.header("location").is_some_and(|to| to.starts_with("/console/login"))
    };
    let (leaving, revoked) =
        (Session::of(&app, "admin").await, Session::of(&app, "operator").await);
    let staying = Session::of(&app, "admin").await;

    leaving.post("/console/logout", &[]).await;
    app.db.outboxd(&["keys", "revoke", app.db.token("operator")]).run().await.ok();
    assert!(is_over(&leaving).await && is_over(&revoked).await && !is_over(&staying).await);

    app.db.execute("UPDATE outbox.console_sessions SET expires_at = now()").await;
    assert!(is_over(&staying).await);
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_token_and_must_come_from_the_console() {
    let outage = Outage::of(1).await;
    let app = &outage.app;
    let (session, other) = (Session::of(app, "admin").await, Session::of(app, "admin").await);
    let path = format!("{}/replay", delivery_page(&outage.failed[0]));
    let log_in = || form(&app.anonymous, "/console/login", &[("key", app.db.token("admin"))]);

    let forged = [
        form(&app.anonymous, &path, &[]).header("Cookie", &session.cookie),
        form(&app.anonymous, &path, &[("csrf", &other.csrf)]).header("Cookie", &session.cookie),
        session.post(&path, &[]).header("Sec-Fetch-Site", "same-site"),
        session.post(&path, &[]).header("Origin", "http://example.com"),
        log_in().header("Sec-Fetch-Site", "cross-site"),
        log_in().header("Origin", "null"),
    ];
    for call in forged {
        assert_eq!(call.await.status, 403);
    }
    assert_eq!(session.get(&path).await.status, 404);
    let stranger = form(&app.anonymous, &path, &[("csrf", &session.csrf)]).await;
    assert_eq!(stranger.header("location"), Some("/console/login"));
    assert!(audited(app, "deliver").await.is_empty());

    session.post(&path, &[]).header("Origin", &app.api.url()).await;
    assert_eq!(audited(app, "deliver").await, ["delivery.replay"]);
}

#[tokio::test]
async fn an_operator_cannot_do_what_takes_an_admin_over_http() {
    let outage = Outage::of(0).await;
    let operator = Session::of(&outage.app, "operator").await;
    let page = outage.destination_page();
    let url = outage.receiver.url();
    let fields = [("name", "other"), ("url", &*url)];

    let calls = [
        operator.get("/console/destinations/new"),
        operator.get(&format!("{page}/edit")),
        operator.get("/console/products/ledger?sku=mug"),
        operator.post("/console/destinations/new", &fields),
        operator.post(&format!("{page}/edit"), &fields),
        operator.post(&format!("{page}/rotate-secret"), &[]),
        operator.post(&format!("{page}/delete"), &[]),
    ];
    for call in calls {
        let response = call.await;
        assert_eq!(response.status, 403);
        assert_says(&response.body, "This takes an admin key.");
    }
    assert_eq!(audited(&outage.app, "destination.").await, ["destination.create"]);
    let shown = operator.page(&page).await;
    assert!(!shown.contains("/edit") && !shown.contains("/delete"));
}
