//! Behind nginx, which ends TLS, with no setting of ours.

use std::net::Ipv4Addr;

use outboxd_tests::{App, Authority, Call, Client, Nginx, Receiver, at_once, json, text};

/// What Debian's `proxy_params` has.
const USUAL_HEADERS: &str = "proxy_set_header Host $host;
    proxy_set_header X-Real-IP $remote_addr;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_set_header X-Forwarded-Proto $scheme;";
const ORDERS_A_MINUTE: usize = 60;

async fn proxy(app: &App, authority: &Authority, headers: &str) -> Option<Nginx> {
    let server = format!("location / {{ proxy_pass {}; {headers} }}", app.api.url());
    Nginx::start(&server, Some(authority)).await
}

/// Someone with an address of their own, 127.0.0.`host`.
fn visitor(app: &App, nginx: &Nginx, authority: &Authority, host: u8) -> Client {
    Client::over_tls(nginx.url(), authority, Ipv4Addr::new(127, 0, 0, host))
        .with_token(app.db.token("storefront"))
}

/// Orders until well past the limit, and says whether that was refused.
async fn is_limited(order: impl Fn(usize) -> Call) -> bool {
    let answers = at_once((0..2 * ORDERS_A_MINUTE).map(|number| order(number).fresh_key())).await;
    answers.iter().any(|answer| answer.status == 429)
}

#[tokio::test]
async fn an_operator_logs_in_with_a_secure_cookie_and_sends_a_form() {
    let (app, authority, receiver) =
        (App::start().await, Authority::generate(), Receiver::start().await);
    // Safari before 16.4 sends no Sec-Fetch-Site.
    for (headers, sends_site) in [("", true), (USUAL_HEADERS, true), (USUAL_HEADERS, false)] {
        let Some(nginx) = proxy(&app, &authority, headers).await else { return };
        let browser = Client::over_tls(nginx.url(), &authority, Ipv4Addr::LOCALHOST);
        let form = |path: &str, fields: String| {
            let call = browser.call("POST", path).header("Origin", nginx.url()).body(fields);
            if sends_site { call.header("Sec-Fetch-Site", "same-origin") } else { call }
        };
        let id = text(&app.webhook(&receiver, json!({})).await["id"]).to_owned();

        let login = form("/console/login", format!("key={}", app.db.token("operator"))).await;

        assert_eq!(login.header("location"), Some("/console"), "{login:?}");
        let (cookie, flags) = login.header("set-cookie").unwrap().split_once(';').unwrap();
        assert!(flags.contains("Secure"), "{flags}");
        let page = browser.get("/console").header("Cookie", cookie).await.body;
        let csrf = page.split_once(r#"name="csrf" value=""#).unwrap().1.split_once('"').unwrap().0;
        let pause = form(&format!("/console/destinations/{id}/pause"), format!("csrf={csrf}"));
        assert_eq!(pause.header("Cookie", cookie).await.status, 303);
        let destination = app.operator.get(&format!("/v1/destinations/{id}")).await.expect(200);
        assert_eq!(destination["paused"], true);
    }
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has all of 127.0.0.0/8")]
async fn each_client_has_its_own_rate_limit() {
    let (app, authority) = (App::start().await, Authority::generate());
    app.product("mug", 1200, 1000).await;
    let only_real_ip = "proxy_set_header X-Real-IP $remote_addr;";
    let standard = r#"proxy_set_header Forwarded "for=$remote_addr;proto=https";"#;
    for (headers, host) in [(USUAL_HEADERS, 10), (only_real_ip, 20), (standard, 30)] {
        let Some(nginx) = proxy(&app, &authority, headers).await else { return };
        let [greedy, other] = [host, host + 1].map(|host| visitor(&app, &nginx, &authority, host));
        let order = |number| match greedy.place(&[("mug", 1)]) {
            call if headers != USUAL_HEADERS => call,
            call => call.header("X-Forwarded-For", &format!("192.0.2.{number}")),
        };

        assert!(is_limited(order).await, "{headers}");

        for _ in 0..5 {
            other.place(&[("mug", 1)]).fresh_key().await.expect(201);
        }
    }
}

#[tokio::test]
async fn the_operator_is_told_when_the_proxy_names_no_client() {
    let (app, authority) = (App::with_mugs(&[]).await, Authority::generate());
    let Some(nginx) = proxy(&app, &authority, "").await else { return };
    let customers = visitor(&app, &nginx, &authority, 1);

    assert!(is_limited(|_| customers.place(&[("mug", 1)])).await);

    app.api.logged("have it set X-Forwarded-For").await;
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has all of 127.0.0.0/8")]
async fn the_operator_is_told_once_what_to_set_for_a_proxy_at_another_address() {
    let (app, authority) = (App::with_mugs(&[]).await, Authority::generate());
    let elsewhere = format!("proxy_bind 127.0.0.9; {USUAL_HEADERS}");
    let Some(nginx) = proxy(&app, &authority, &elsewhere).await else { return };

    for host in [2, 3] {
        visitor(&app, &nginx, &authority, host).place(&[("mug", 1)]).fresh_key().await.expect(201);
    }

    let advice = app.api.logged("OUTBOXD_TRUSTED_PROXIES").await.to_string();
    assert!(advice.contains("127.0.0.9"), "{advice}");
    assert_eq!(app.api.logs().matches("OUTBOXD_TRUSTED_PROXIES").count(), 1);
}
