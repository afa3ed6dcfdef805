use outboxd_tests::{App, Receiver, Reply, at_once, json, text};

use super::{Outage, Session, assert_says, audited, between};

const NEW: &str = "/console/destinations/new";

#[tokio::test]
async fn a_new_webhook_shows_its_secret_once_and_signs_with_it() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let (admin, url) = (Session::of(&app, "admin").await, receiver.url());
    let fields = [
        ("nonce", "one page"),
        ("name", "warehouse"),
        ("url", &url),
        ("event_types", "order.*, invoice.paid"),
        ("headers", "Authorization: Bearer hunter2\r\nX-Shop: a:b"),
        ("rate_per_second", "2.5"),
        ("retry.max_attempts", "7"),
    ];

    let answers = at_once([admin.post(NEW, &fields), admin.post(NEW, &fields)]).await;

    let secret = between(&answers[0].body, r#"id="secret">"#, "<");
    assert!(answers[1].body.contains(&secret));
    let stored = &app.admin.list("/v1/destinations").await[0];
    assert_eq!(stored["event_types"], json!(["order.*", "invoice.paid"]));
    assert_eq!((&stored["rate_per_second"], &stored["ordered"]), (&json!(2.5), &json!(false)));
    assert_eq!(stored["retry"]["max_attempts"], 7);
    let page = format!("/console/destinations/{}", text(&stored["id"]));
    assert_says(&admin.post(&format!("{page}/test"), &[]).await.body, "Accepted with status 200");
    let request = &receiver.requests()[0];
    assert!(request.is_signed_with(&secret));
    assert_eq!(request.header("x-shop"), Some("a:b"));
    for path in [page.clone(), format!("{page}/edit"), "/console/audit".into()] {
        let shown = admin.page(&path).await;
        assert!(!shown.contains(&secret) && !shown.contains("hunter2"), "{path}");
    }
    assert_eq!(audited(&app, "destination.").await, ["destination.create"]);
}

#[tokio::test]
async fn an_email_destination_is_made_and_rendered_in_a_dry_run() {
    let app = App::start().await;
    let admin = Session::of(&app, "admin").await;
    let fields = [
        ("name", "receipts"),
        ("from", "shop@example.com"),
        ("to", "{{ data.email }}"),
        ("subject", "Invoice {{ data.number }}"),
        ("text", "One\r\nTwo"),
    ];
    assert_eq!(admin.act(&format!("{NEW}?kind=email"), &fields).await, "Created receipts.");
    let stored = &app.admin.list("/v1/destinations").await[0];
    assert_eq!(stored["text"], "One\nTwo");

    let test = format!("/console/destinations/{}/test", text(&stored["id"]));
    let data = r#"{"email": "buyer17@example.com", "number": 42}"#;
    let rendered = admin.post(&test, &[("dry_run", "true"), ("data", data)]).await.body;
    assert_says(&rendered, "Nothing was sent.");
    assert_says(&rendered, "Invoice 42");
    assert_says(&admin.post(&test, &[("data", "{")]).await.body, "data: must be JSON");
}

#[tokio::test]
async fn a_refused_form_names_the_field_and_keeps_what_was_typed() {
    let outage = Outage::of(0).await;
    let (admin, url) = (Session::of(&outage.app, "admin").await, outage.receiver.url());
    let cases = [
        ("url", "ftp://example.com", 422),
        ("timeout_ms", "soon", 422),
        ("retry.max_attempts", "0", 422),
        ("headers", "no colon", 422),
        ("event_types", "a..b", 422),
        ("name", "PARTNER", 409),
    ];
    for (field, value, status) in cases {
        let refused = admin.post(NEW, &[(field, value), ("name", "other"), ("url", &url)]).await;
        assert_eq!(refused.status, status, "{field}");
        let shown = between(&refused.body, &format!("name=\"{field}\""), "</label>");
        assert!(shown.contains("aria-invalid") && shown.contains(value), "{shown}");
    }
    assert_eq!(outage.app.db.count("outbox.destinations").await, 1);
}

#[tokio::test]
async fn an_edit_keeps_masked_values_and_removes_the_headers_left_out() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let url = format!("{}?token=abc", receiver.url());
    let settings = json!({"url": url, "headers": {"X-Kept": "secret", "X-Dropped": "old"}});
    let created = app.webhook(&receiver, settings).await;
    let page = format!("/console/destinations/{}", text(&created["id"]));
    let admin = Session::of(&app, "admin").await;

    let fields = [("name", "renamed"), ("url", text(&created["url"])), ("headers", "x-kept: ***")];
    assert_eq!(admin.act(&format!("{page}/edit"), &fields).await, "Saved renamed.");

    receiver.always(Reply::status(500).body("out of order"));
    let tested = admin.post(&format!("{page}/test"), &[]).await.body;
    assert_says(&tested, "Refused with status 500");
    assert_says(&tested, "out of order");
    let request = &receiver.requests()[0];
    assert!(request.path.ends_with("?token=abc"), "{}", request.path);
    assert_eq!((request.header("x-kept"), request.header("x-dropped")), (Some("secret"), None));
    assert_eq!(audited(&app, "destination.u").await, ["destination.update"]);
}

#[tokio::test]
async fn a_secret_is_rotated_once_for_each_form_and_deleting_asks_about_unfinished_work() {
    let outage = Outage::of(1).await;
    let (app, page) = (&outage.app, outage.destination_page());
    let admin = Session::of(app, "admin").await;
    let rotate = async |nonce| {
        let answer = admin.post(&format!("{page}/rotate-secret"), &[("nonce", nonce)]).await;
        between(&answer.body, r#"id="secret">"#, "<")
    };

    let secret = rotate("one page").await;
    assert_eq!(rotate("one page").await, secret);
    assert_ne!(rotate("another page").await, secret);
    assert_eq!(app.db.count("outbox.signing_secrets").await, 3);

    assert_eq!(admin.post(&format!("{page}/delete"), &[]).await.status, 409);
    admin.act(&format!("{page}/delete"), &[("discard", "true")]).await;
    app.wait_for_deliveries("state=discarded", 1).await;
    assert_eq!(admin.get(&page).await.status, 404);
    assert_eq!(
        app.db.count("outbox.idempotency_keys WHERE position('whsec_' IN body) > 0").await,
        0
    );
    let expected = ["destination.rotate-secret", "destination.rotate-secret", "destination.delete"];
    assert_eq!(audited(app, "destination.").await[1..], expected);
}
