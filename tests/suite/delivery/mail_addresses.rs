//! The addresses and names that a mail server is told.

use outboxd_tests::{Answer, App, Security, SmtpServer, Step, json, order_of, text};

use super::email::{greet, mailbox, mailing};
use super::support::*;

#[tokio::test]
async fn a_list_of_addresses_is_refused_on_saving() {
    let app = App::start().await;
    let save = async |number: usize, field: &str, value: &str| {
        let mail = json!({"name": format!("{field} {number}"), "kind": "email", "from": "shop@example.com",
            "to": "ada@example.com", "subject": "Hello", "text": "Hello"});
        app.admin.post("/v1/destinations", merged(mail, json!({field: value}))).await
    };
    let lists = [
        "One <a@example.com>, Two <b@example.com>",
        "One <a@example.com>; Two <b@example.com>",
        "One <a@example.com> Two <b@example.com>",
        "a@example.com, Two <b@example.com>",
        "\"One\" <a@example.com>,\"Two\" <b@example.com>",
        "a@example.com;b@example.com",
    ];
    let templates = [
        "{{ data.name }} <{{ data.email }}>, Boss <boss@example.com>",
        "{{ data.customer.email | lower }}; Boss <boss@example.com>",
        "{{ data.a }}, {{ data.b }}",
        "{% if data.big %}boss@example.com, {% endif %}{{ data.name }} <{{ data.email }}>",
        "{% for p in data.people %}{{ p.name }} <{{ p.address }}>{% if not loop.last %}, {% endif %}{% endfor %}",
    ];

    for list in lists {
        save(0, "from", list).await.invalid("from");
    }
    for list in lists.iter().chain(&templates) {
        save(0, "to", list).await.invalid("to");
    }
    for (number, one) in [
        "Lovelace, Ada <ada@example.com>",
        "\"ada@example.com, at home\" <ada@example.com>",
        "{{ data.last }}, {{ data.first }} <{{ data.email }}>",
        "{{ data.email }} <{{ data.email }}>",
        "{% if data.big %}Boss <boss@example.com>{% else %}Desk <desk@example.com>{% endif %}",
        "{{ data.email | default('desk@example.com') }}",
        "{% for p in data.people if p.pays %}{% if loop.first %}{{ p.name }} <{{ p.email }}>{% endif %}{% endfor %}",
    ]
    .into_iter()
    .enumerate()
    {
        save(number, "to", one).await.expect(201);
    }
}

#[tokio::test]
async fn an_order_from_an_address_with_stray_dots_is_taken_and_mailed_in_quotes() {
    let settings = json!({"to": "{{ data.customer.email }}", "subject": "Thanks", "text": "Thanks", "html": null});
    let (app, server, _worker) = mailing(settings).await;
    app.product("mug", 1250, 10).await;

    for (count, user) in (1..).zip(["taro..y", "taro.", ".taro"]) {
        let customer = json!({"customer": {"email": format!("{user}@example.com")}});
        let order = app.backend.post("/v1/orders", merged(order_of(&[("mug", 1)]), customer));
        let order = order.fresh_key().await.expect(201);

        assert_eq!(order["customer"]["email"], format!("{user}@example.com"));
        let mail = server.wait_for(count).await.pop().unwrap();
        let quoted = format!("\"{user}\"@example.com");
        assert_eq!((mail.header("To").unwrap(), &mail.to[0]), (quoted.clone(), &quoted));
    }
}

#[tokio::test]
async fn a_server_without_smtputf8_is_sent_only_ascii() {
    let (app, server, _worker) = mailing(json!({"from": "Läden <shop@läden.example>"})).await;
    server.script(|step, _| match step {
        Step::Hello => Answer::Say("250-localhost\r\n250 AUTH PLAIN"),
        _ => Answer::Usual,
    });
    let write_to =
        async |email| app.publish("a", None, json!({"name": "Jörg", "email": email})).await;

    reaches(&app, &write_to("buyer@bücher.example").await, "delivered").await;
    let failed = reaches(&app, &write_to("jörg@example.com").await, "failed").await;

    let mail = server.mails().remove(0);
    assert_eq!(
        (&*mail.from, &*mail.to[0]),
        ("shop@xn--lden-loa.example", "buyer@xn--bcher-kva.example")
    );
    assert!(mail.data.is_ascii() && server.commands().concat().is_ascii());
    assert!(text(&failed["attempts"][0]["response"]).contains("SMTPUTF8"), "{failed}");
}

#[tokio::test]
async fn the_greeting_gives_a_full_name_or_an_address_and_the_url_can_set_it() {
    let app = App::start().await;
    mailbox(&app, json!({})).await;
    let greeting = async |path: &str| {
        let server = SmtpServer::start(Security::Plain).await;
        let worker = app.worker_with(&[("OUTBOXD_SMTP_URL", &(server.url() + path))]).await;
        reaches(&app, &greet(&app, "Ada").await, "delivered").await;
        worker.stop().await;
        server.commands().remove(0)
    };

    assert!(greeting("").await.contains('.'));
    assert_eq!(greeting("/shop.example.com").await, "EHLO shop.example.com");
    assert_eq!(greeting("/192.0.2.1").await, "EHLO [192.0.2.1]");
    let worker = app.db.outboxd(&["worker"]).env("OUTBOXD_SMTP_URL", "smtp://127.0.0.1/my_host");
    assert!(worker.run().await.failure().contains("EHLO"));
}
