//! A JSON client for the API.

use std::net::{IpAddr, Ipv4Addr};
use std::pin::Pin;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use serde_json::Value;
use tokio::task::JoinHandle;
use uuid::Uuid;

use crate::tls::Authority;
use crate::wait::PATIENCE;

/// One caller of one API process. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    token: Option<String>,
}

/// A request, sent by `.await`.
#[must_use]
pub struct Call(reqwest::RequestBuilder);

#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Client {
    /// With no credentials. It follows no redirect and keeps no cookie.
    pub fn new(base: &str) -> Self {
        Self::with(base, None, None)
    }

    /// Trusts this authority, and connects from this address of loopback.
    pub fn over_tls(base: &str, authority: &Authority, from: Ipv4Addr) -> Self {
        let pem = std::fs::read(authority.pem_path()).unwrap();
        Self::with(base, Some(reqwest::Certificate::from_pem(&pem).unwrap()), Some(from.into()))
    }

    fn with(base: &str, trusted: Option<reqwest::Certificate>, from: Option<IpAddr>) -> Self {
        crate::tls::provider().install_default().ok();
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only(trusted)
            .local_address(from)
            .redirect(Policy::none())
            .timeout(PATIENCE)
            // Shorter than the server's, so that no request meets a closing connection.
            .pool_idle_timeout(Duration::from_secs(2));
        Self { http: http.build().unwrap(), base: base.to_owned(), token: None }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    /// The same caller, of another process.
    pub fn at(&self, base: &str) -> Self {
        Self { base: base.to_owned(), ..self.clone() }
    }

    /// A request with no body.
    pub fn call(&self, method: &str, path: &str) -> Call {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.base));
        Call(match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
    }

    pub fn get(&self, path: &str) -> Call {
        self.call("GET", path)
    }

    pub fn delete(&self, path: &str) -> Call {
        self.call("DELETE", path)
    }

    pub fn post(&self, path: &str, body: Value) -> Call {
        self.call("POST", path).json_text(body.to_string())
    }

    pub fn put(&self, path: &str, body: Value) -> Call {
        self.call("PUT", path).json_text(body.to_string())
    }

    pub fn patch(&self, path: &str, body: Value) -> Call {
        self.call("PATCH", path).json_text(body.to_string())
    }

    /// Every item of a list, page after page.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let mut items = Vec::new();
        let mut cursor: Option<String> = None;
        loop {
            let joint = if path.contains('?') { '&' } else { '?' };
            let encode = |cursor: &str| {
                url::form_urlencoded::byte_serialize(cursor.as_bytes()).collect::<String>()
            };
            let query = cursor
                .map(|cursor| format!("{joint}cursor={}", encode(&cursor)))
                .unwrap_or_default();
            let mut page = self.get(&format!("{path}{query}")).await.expect(200);
            items.append(page["data"].as_array_mut().expect("a list has `data`"));
            cursor = page["next_cursor"].as_str().map(str::to_owned);
            if cursor.is_none() {
                return items;
            }
        }
    }
}

impl Call {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value.as_bytes()))
    }

    /// Sets `Idempotency-Key`.
    pub fn key(self, key: &str) -> Self {
        self.header("Idempotency-Key", key)
    }

    pub fn fresh_key(self) -> Self {
        self.key(&Uuid::new_v4().to_string())
    }

    /// A body sent as it is, with no `Content-Type`.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self(self.0.body(body.into()))
    }

    /// A body sent as it is, labelled as JSON.
    pub fn json_text(self, body: impl Into<Vec<u8>>) -> Self {
        self.header("Content-Type", "application/json").body(body)
    }

    /// Sends it in the background. Aborting the task hangs up.
    pub fn spawn(self) -> JoinHandle<reqwest::Result<Response>> {
        tokio::spawn(self.try_send())
    }

    /// For requests that may get no answer.
    pub async fn try_send(self) -> reqwest::Result<Response> {
        let response = self.0.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Response { status, headers, body: response.text().await? })
    }
}

impl IntoFuture for Call {
    type Output = Response;
    type IntoFuture = Pin<Box<dyn Future<Output = Response> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.expect("the API did not answer") })
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// The body; null if it is empty.
    #[track_caller]
    pub fn json(&self) -> Value {
        let parsed = serde_json::from_str(if self.body.is_empty() { "null" } else { &self.body });
        let Ok(json) = parsed else { panic!("not JSON: {}", self.body) };
        json
    }

    /// Asserts the status, and returns the body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.json()
    }

    /// Asserts a problem document with this status and `code`, and returns it.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        let problem = self.expect(status);
        assert_eq!(self.header("content-type"), Some("application/problem+json"));
        assert_eq!(problem["code"], code, "{problem}");
        problem
    }

    /// Asserts a 422 that names this field.
    #[track_caller]
    pub fn invalid(&self, field: &str) {
        assert_eq!(self.expect(422)["field"], field, "{}", self.body);
    }

    pub fn is_replay(&self) -> bool {
        self.header("idempotent-replayed") == Some("true")
    }
}

/// Sends all at once, and returns the answers in the same order.
pub async fn at_once(calls: impl IntoIterator<Item = Call>) -> Vec<Response> {
    let mut responses = Vec::new();
    for sent in calls.into_iter().map(Call::spawn).collect::<Vec<_>>() {
        responses.push(sent.await.unwrap().expect("the API did not answer"));
    }
    responses
}

/// One member of each item, as a JSON array: `pluck(&orders, "id")`.
pub fn pluck(items: &[Value], member: &str) -> Value {
    items.iter().map(|item| item[member].clone()).collect()
}

/// An object with the members of `changes` added or replaced.
pub fn merged(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

/// The string in a JSON value: `text(&order["id"])`.
#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("not a string: {value}") };
    text
}
