//! The console, over plain HTTP and in Chromium.

mod access;
mod actions;
mod browser;
mod destinations;
mod editing;
mod pages;
mod questions;

use outboxd_tests::{App, Call, Client, Process, Receiver, Reply, Response, Value, json, text};
use reqwest::Url;

const HOSTILE: &str = "<img src=x onerror=alert(1)>\"'</pre>";

/// Someone who has logged in, with the token that the console's forms carry.
struct Session {
    client: Client,
    cookie: String,
    csrf: String,
}

impl Session {
    async fn of(app: &App, role: &str) -> Self {
        Self::with_key(app, app.db.token(role)).await
    }

    async fn with_key(app: &App, key: &str) -> Self {
        let cookie = cookie_of(&form(&app.anonymous, "/console/login", &[("key", key)]).await);
        let mut session = Self { client: app.anonymous.clone(), cookie, csrf: String::new() };
        session.csrf = between(&session.page("/console").await, r#"name="csrf" value=""#, "\"");
        session
    }

    fn get(&self, path: &str) -> Call {
        self.client.get(path).header("Cookie", &self.cookie)
    }

    async fn page(&self, path: &str) -> String {
        let response = self.get(path).await;
        assert_eq!(response.status, 200, "{path}: {}", response.body);
        response.body
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Call {
        let fields = [&[("csrf", &*self.csrf)], fields].concat();
        form(&self.client, path, &fields).header("Cookie", &self.cookie)
    }

    /// Sends a form that must succeed, and returns what the next page says of it.
    async fn act(&self, path: &str, fields: &[(&str, &str)]) -> String {
        self.notice_after(&self.post(path, fields).await).await
    }

    async fn notice_after(&self, response: &Response) -> String {
        assert_eq!(response.status, 303, "{}", response.body);
        let cookies = format!("{}; {}", self.cookie, cookie_of(response));
        let next = self.client.get(response.header("location").unwrap()).header("Cookie", &cookies);
        between(&next.await.body, r#"id="notice" role="status">"#, "<")
    }

    /// Answers a page's question with the fields that it holds.
    fn confirm(&self, question: &str) -> Call {
        let form = between(question, "<main", "</main>");
        self.submit(&between(&form, "action=\"", "\""), &fields_of(&form), &[])
    }

    /// Sends a form's fields, with what was typed in place of some.
    fn submit(&self, path: &str, fields: &[(String, String)], typed: &[(&str, &str)]) -> Call {
        let fields = fields.iter().map(|(name, value)| (&**name, &**value));
        let kept = fields.filter(|(name, _)| typed.iter().all(|(other, _)| other != name));
        self.post(path, &[typed, &kept.collect::<Vec<_>>()].concat())
    }
}

/// What a browser would send for a form, with every box ticked.
fn fields_of(form: &str) -> Vec<(String, String)> {
    let field = |markup: &str| {
        let value = match markup.split_once(' ')?.0 {
            "input" => between(markup, "value=\"", "\""),
            "textarea" => markup.split_once(">\n")?.1.replace('\n', "\r\n"),
            "select" => between(&form[form.find(markup)?..], " selected>", "<"),
            _ => return None,
        };
        Some((between(markup, "name=\"", "\""), value.replace("&#34;", "\"")))
    };
    form.split('<').filter_map(field).collect()
}

fn query(fields: &[(&str, &str)]) -> String {
    Url::parse_with_params("http://localhost", fields).unwrap().query().unwrap().to_owned()
}

fn form(client: &Client, path: &str, fields: &[(&str, &str)]) -> Call {
    let call = client.call("POST", path);
    call.header("Content-Type", "application/x-www-form-urlencoded").body(query(fields))
}

fn cookie_of(response: &Response) -> String {
    between(response.header("set-cookie").expect("a cookie is set"), "", ";")
}

#[track_caller]
fn between(page: &str, start: &str, end: &str) -> String {
    let found = page.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    let Some((found, _)) = found else { panic!("no {start}…{end} in {page}") };
    found.to_owned()
}

/// Asserts that a page reads so, markup and spacing aside.
#[track_caller]
fn assert_says(page: &str, words: &str) {
    let pieces = page.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let text = pieces.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains(words), "{words:?} is not in: {text}");
}

/// The actions in the audit log that start with `prefix`, oldest first.
async fn audited(app: &App, prefix: &str) -> Vec<String> {
    let entries = app.admin.list("/v1/audit").await;
    let actions = entries.iter().rev().map(|entry| text(&entry["action"]).to_owned());
    actions.filter(|action| action.starts_with(prefix)).collect()
}

/// A destination named `partner` that has answered 404 to some events, which have given up.
struct Outage {
    app: App,
    receiver: Receiver,
    worker: Process,
    destination: Value,
    failed: Vec<Value>,
}

impl Outage {
    async fn of(events: usize) -> Self {
        let (app, receiver) = (App::start().await, Receiver::start().await);
        let worker = app.worker().await;
        receiver.always(Reply::status(404).body("no such hook"));
        let settings = json!({"name": "partner", "retry": {"max_attempts": 1}});
        let destination = app.webhook(&receiver, settings).await;
        for number in 0..events {
            let key = format!("invoice-{number}");
            app.publish("invoice.paid", Some(&key), json!({"invoice": number})).await;
        }
        let failed = app.wait_for_deliveries("state=failed", events).await;
        Self { app, receiver, worker, destination, failed }
    }

    fn destination_page(&self) -> String {
        format!("/console/destinations/{}", text(&self.destination["id"]))
    }
}

fn delivery_page(delivery: &Value) -> String {
    format!("/console/deliveries/{}", text(&delivery["id"]))
}
