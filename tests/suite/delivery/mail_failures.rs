//! Mail servers that refuse, stall or cannot be trusted.

use outboxd_tests::{Answer, App, Authority, Security, SmtpServer, Step, eventually, json, text};

use super::email::{greet, mailbox, mailing};
use super::support::*;

#[tokio::test]
async fn a_silent_server_is_a_timeout_and_the_retry_has_a_new_connection_and_the_same_id() {
    let (app, server, _worker) = mailing(merged(attempts(3), json!({"timeout_ms": 1000}))).await;
    server.next(Step::Greeting, Answer::Silence);
    server.next(Step::Message, Answer::Silence);

    let delivery = reaches(&app, &greet(&app, "Ada").await, "delivered").await;

    assert_eq!(of_attempts(&delivery, "error"), json!(["timeout", "timeout", null]));
    let id = format!("<{}.{}@example.com>", text(&delivery["id"]), text(&delivery["event_id"]));
    let seen: Vec<_> =
        server.mails().iter().map(|m| (m.connection, m.header("Message-ID"))).collect();
    assert_eq!(seen, [(1, Some(id.clone())), (2, Some(id))]);
}

#[tokio::test]
async fn only_a_permanent_refusal_of_the_message_itself_is_final() {
    let (app, server, worker) = mailing(attempts(3)).await;

    for (step, reply, state, statuses) in [
        (Step::Auth, "535 bad login", "delivered", json!([535, 250])),
        (Step::To, "451 try later", "delivered", json!([451, 250])),
        (Step::To, "530 log in first", "delivered", json!([530, 250])),
        (Step::To, "550 no such user", "failed", json!([550])),
        (Step::From, "550 unknown sender", "delivered", json!([550, 250])),
        (Step::Message, "554 spam", "failed", json!([554])),
        (Step::To, "554 5.7.1 Relay access denied", "delivered", json!([554, 250])),
        (Step::Data, "550 5.7.0 Mail relay denied", "delivered", json!([550, 250])),
        (Step::Message, "554 Email address is not verified", "delivered", json!([554, 250])),
        (Step::Message, "454 Maximum sending rate exceeded", "delivered", json!([454, 250])),
    ] {
        server.next(step, Answer::Say(reply));
        let delivery = reaches(&app, &greet(&app, "Ada").await, state).await;
        assert_eq!(of_attempts(&delivery, "status"), statuses, "{reply}");
    }
    assert!(!worker.logs().contains("smtp-secret") && !worker.logs().contains("ada@"));
}

#[tokio::test]
async fn a_kept_connection_that_the_server_closed_costs_no_attempt() {
    let (app, mut server, _worker) = mailing(attempts(1)).await;
    reaches(&app, &greet(&app, "Ada").await, "delivered").await;

    server.stop().await;
    server.restart();

    reaches(&app, &greet(&app, "Grace").await, "delivered").await;
    assert_eq!(server.connections(), 2);
}

#[tokio::test]
async fn no_login_goes_to_a_server_that_is_untrusted_or_lacks_the_required_tls() {
    let authority = Authority::generate();
    for (security, query) in [
        (Security::Tls(&authority), ""),
        (Security::StartTls(&authority), ""),
        (Security::Plain, "?tls=required"),
    ] {
        let (app, server) = (App::start().await, SmtpServer::start(security).await);
        mailbox(&app, attempts(1)).await;
        let (url, stranger) =
            (server.url_with_login("shop", "secret") + query, Authority::generate());
        let env = [("OUTBOXD_SMTP_URL", &*url), ("OUTBOXD_CA_FILE", stranger.pem_path())];
        let _worker = app.worker_with(&env).await;

        let failed = reaches(&app, &greet(&app, "Ada").await, "failed").await;

        assert_eq!(failed["last_error"], "tls", "{failed}");
        assert!(!server.commands().iter().any(|command| command.starts_with("AUTH")));
    }
}

#[tokio::test]
async fn a_spent_quota_marks_the_destination_down_and_loses_no_mail() {
    let settings =
        json!({"to": "ada@example.com", "subject": "Hello", "text": "Hello", "html": null});
    let (app, server, _worker) = mailing(settings).await;
    server.script(|step, _| match step {
        Step::Message => Answer::Say("550-5.4.5 Daily user sending\r\n550 5.4.5 limit exceeded."),
        _ => Answer::Usual,
    });

    publish_series(&app, "a", 30, "NULL").await;

    let is_down = async || app.operator.list("/v1/destinations").await[0]["health"] == "down";
    eventually("the destination is down", is_down).await;
    server.script(|_, _| Answer::Usual);
    app.wait_for_deliveries("state=delivered", 30).await;
}

#[tokio::test]
async fn words_in_a_customers_address_do_not_sway_the_verdict() {
    let (app, server, _worker) = mailing(attempts(3)).await;
    server.next(Step::To, Answer::Say("550 <\"daily quota\"@example.com> is not known here"));
    let data = json!({"name": "Ada", "email": "\"daily quota\"@example.com"});

    let failed = reaches(&app, &app.publish("greeting", None, data).await, "failed").await;

    assert_eq!(failed["attempt_count"], 1);
}
