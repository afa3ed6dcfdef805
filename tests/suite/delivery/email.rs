//! What an email looks like, and how it travels.

use outboxd_tests::{App, Authority, Process, Security, SmtpServer, Value, eventually, json, text};

use super::support::*;

/// An email destination that takes its recipient from the event. `settings` add to or replace its fields.
pub async fn mailbox(app: &App, settings: Value) {
    let destination = json!({
        "name": "mail", "kind": "email", "from": "Shop <shop@example.com>", "to": "{{ data.name }} <{{ data.email }}>",
        "subject": "For {{ data.name }}", "text": "Hello {{ data.name }}", "html": "<p>Hello {{ data.name }}</p>",
    });
    app.admin.post("/v1/destinations", merged(destination, settings)).await.expect(201);
}

pub async fn mailing(settings: Value) -> (App, SmtpServer, Process) {
    let (app, server) = (App::start().await, SmtpServer::start(Security::Plain).await);
    mailbox(&app, settings).await;
    let url = server.url_with_login("shop", "smtp-secret");
    let worker = app.worker_with(&[("OUTBOXD_SMTP_URL", &url)]).await;
    (app, server, worker)
}

pub async fn greet(app: &App, name: &str) -> String {
    app.publish("greeting", None, json!({"name": name, "email": "ada@example.com"})).await
}

#[tokio::test]
async fn the_documented_receipt_arrives_with_both_parts() {
    let page = include_str!("../../../docs/destinations.md");
    let example = page.split("```").find(|block| block.contains(r#""name": "receipts""#));
    let receipt = serde_json::from_str(example.unwrap().trim_start_matches("json")).unwrap();
    let (app, server, _worker) = mailing(receipt).await;
    app.product("mug", 1250, 10).await;
    let order = app.order(&[("mug", 2)]).await;

    app.backend.step(&order, "confirm", json!({})).await.expect(200);

    let mail = server.wait_for(1).await.remove(0);
    assert_eq!((&*mail.from, &*mail.to[0]), ("shop@example.com", "ada@example.com"));
    assert!(mail.header("Subject").unwrap().contains(&text(&order["id"])[28..]));
    assert!(mail.part("text/plain").unwrap().contains("2 × Product mug: 25.00 USD"));
    assert!(mail.part("text/html").unwrap().contains("<b>25.00 USD</b>"));
    assert_eq!(shown(&app, "state=delivered").await["last_status"], 250);
}

#[tokio::test]
async fn mail_goes_encrypted_after_a_login_on_one_kept_connection() {
    let authority = Authority::generate();
    for security in [Security::Tls(&authority), Security::StartTls(&authority)] {
        let (app, server) = (App::start().await, SmtpServer::start(security).await);
        mailbox(&app, json!({"max_in_flight": 1})).await;
        let url = server.url_with_login("shop", "p%40ss");
        let env = [("OUTBOXD_SMTP_URL", &*url), ("OUTBOXD_CA_FILE", authority.pem_path())];
        let _worker = app.worker_with(&env).await;

        for name in ["Ada", "Grace", "Edsger"] {
            greet(&app, name).await;
        }

        for mail in server.wait_for(3).await {
            assert!(mail.encrypted);
            assert_eq!((mail.login, mail.connection), (Some(("shop".into(), "p@ss".into())), 0));
        }
    }
}

#[tokio::test]
async fn a_name_adds_no_recipient_no_header_and_no_markup() {
    let (app, server, _worker) = mailing(json!({})).await;
    let names = [
        "Lovelace, Ada",
        "Ada \"the Countess\" \\ O'Neil",
        "Ada\r\nBcc: eve@example.com\r\n\r\n.\r\nRCPT TO:<eve@example.com>",
        "Eve <eve@example.com>, Ada",
        "<script>alert(1)</script>",
        "Åda 李\n.\n",
    ];

    for name in names {
        reaches(&app, &greet(&app, name).await, "delivered").await;
    }

    let mails = server.mails();
    assert_eq!(mails.len(), names.len());
    for mail in &mails {
        assert_eq!((&mail.to[..], mail.header("Bcc")), (&["ada@example.com".to_owned()][..], None));
        assert!(mail.header("To").unwrap().ends_with("<ada@example.com>"));
        assert_eq!(mail.part("text/html").unwrap().matches('<').count(), 2);
    }
    assert_eq!(mails[4].part("text/plain").unwrap(), "Hello <script>alert(1)</script>");
}

#[tokio::test]
async fn an_address_that_is_not_one_fails_its_delivery_alone() {
    let (app, server, _worker) = mailing(json!({})).await;
    let two = json!({"name": "Ada", "email": "ada@example.com, eve@example.com"});

    let failed = reaches(&app, &app.publish("greeting", None, two).await, "failed").await;

    assert_eq!(of_attempts(&failed, "error"), json!(["template"]));
    reaches(&app, &greet(&app, "Ada").await, "delivered").await;
    assert_eq!(server.mails().len(), 1);
}

#[tokio::test]
async fn mail_waits_for_a_worker_that_has_a_server_and_stats_says_so() {
    let (app, server) = (App::start().await, SmtpServer::start(Security::Plain).await);
    mailbox(&app, json!({})).await;
    let _without = app.worker().await;
    let event = greet(&app, "Ada").await;

    eventually("stats names the missing setting", async || {
        let stats = app.operator.get("/v1/stats").await.expect(200);
        stats["destinations"][0]["reason"] == "no running worker has OUTBOXD_SMTP_URL set"
    })
    .await;
    assert_eq!(reaches(&app, &event, "pending").await["attempt_count"], 0);

    let _with = app.worker_with(&[("OUTBOXD_SMTP_URL", &server.url())]).await;
    assert_eq!(reaches(&app, &event, "delivered").await["attempt_count"], 1);
}
