//! Mail through a real Postfix, with TLS, a login and its usual restrictions.

use outboxd_tests::{App, Authority, Postfix, Process, Value, eventually_some, json, text};

use super::email::{greet, mailbox};
use super::support::*;

async fn worker(app: &App, url: &str, authority: &Authority) -> Process {
    app.worker_with(&[("OUTBOXD_SMTP_URL", url), ("OUTBOXD_CA_FILE", authority.pem_path())]).await
}

async fn write_to(app: &App, email: &str, name: &str) -> String {
    app.publish("greeting", None, json!({"name": name, "email": email})).await
}

/// The event's only delivery, once it has been tried.
async fn tried(app: &App, event: &str) -> Value {
    eventually_some("the delivery is tried", async || {
        Some(shown(app, &format!("event={event}")).await).filter(|d| !d["attempts"][0].is_null())
    })
    .await
}

#[tokio::test]
async fn postfix_takes_our_greeting_and_every_address_that_it_can_deliver_to() {
    let authority = Authority::generate();
    let Some(postfix) = Postfix::start(&authority).await else { return };
    let app = App::start().await;
    mailbox(&app, attempts(1)).await;
    let _worker = worker(&app, &postfix.url(), &authority).await;

    for email in ["ada@example.com", "buyer@bücher.example", "taro..y@example.com"] {
        let delivery = tried(&app, &write_to(&app, email, "Åda 李\0").await).await;
        assert_eq!(delivery["state"], "delivered", "{delivery}");
    }

    for mail in postfix.wait_for(3).await {
        assert!(mail.header("Received").unwrap().contains("with ESMTPSA"));
        assert_eq!(mail.part("text/plain").unwrap(), "Hello Åda 李\u{fffd}");
    }
}

#[tokio::test]
async fn what_postfix_says_of_a_recipient_or_a_message_is_final() {
    let authority = Authority::generate();
    let Some(postfix) = Postfix::start(&authority).await else { return };
    let app = App::start().await;
    mailbox(&app, merged(long_backoff(), json!({"to": "{{ data.email }}"}))).await;
    let _worker = worker(&app, &postfix.url(), &authority).await;

    for (email, name, reason) in [
        ("quota@example.com", "Ada", "User unknown"),
        ("ada@localhost", "Ada", "need fully-qualified address"),
        ("jörg@example.com", "Jörg", "SMTPUTF8"),
        ("ada@example.com", &"long ".repeat(30_000), "too big"),
    ] {
        let delivery = tried(&app, &write_to(&app, email, name).await).await;
        assert_eq!(delivery["state"], "failed", "{delivery}");
        assert!(text(&delivery["attempts"][0]["response"]).contains(reason), "{delivery}");
    }
}

#[tokio::test]
async fn what_postfix_says_of_us_is_retried_at_whatever_step_it_comes() {
    let authority = Authority::generate();
    let Some(postfix) = Postfix::start(&authority).await else { return };
    let url = postfix.url();

    for (url, settings, reason) in [
        (url.replace("secret", "wrong"), json!({}), "authentication failed"),
        (url.replace("shop:secret@", ""), json!({}), "Access denied"),
        (url.replace("?tls=required", "").replace("shop:secret@", ""), json!({}), "STARTTLS"),
        (url.replace('?', "/web1?"), json!({}), "Helo command rejected"),
        (url.clone(), json!({"from": "boss@example.com"}), "Sender address rejected"),
        (url.clone(), json!({"to": "ada@elsewhere.example"}), "Relay access denied"),
    ] {
        let app = App::start().await;
        mailbox(&app, merged(long_backoff(), settings)).await;
        let _worker = worker(&app, &url, &authority).await;

        let delivery = tried(&app, &greet(&app, "Ada").await).await;

        assert_eq!(delivery["state"], "pending", "{delivery}");
        assert!(text(&delivery["attempts"][0]["response"]).contains(reason), "{delivery}");
    }
}
