//! Calls the API with one key.

use std::net::SocketAddr;

use anyhow::ensure;
use reqwest::{Method, Response};
use serde_json::Value;
use uuid::Uuid;

pub struct Client {
    http: reqwest::Client,
    api: SocketAddr,
    key: String,
}

impl Client {
    pub fn new(api: SocketAddr, key: String) -> anyhow::Result<Self> {
        // An idle connection would hold up the API's shutdown. With no TLS, no certificates are needed.
        let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
        Ok(Self { http: http.tls_certs_only([]).build()?, api, key })
    }

    pub async fn send(&self, method: Method, path: &str, body: Value) -> reqwest::Result<Response> {
        let request = self.http.request(method, format!("http://{}{path}", self.api));
        let request = request.header("Idempotency-Key", Uuid::new_v4().to_string());
        request.bearer_auth(&self.key).json(&body).send().await
    }

    /// As `send`, where a refusal is an error.
    pub async fn require(&self, method: Method, path: &str, body: Value) -> anyhow::Result<Value> {
        let response = self.send(method, path, body).await?;
        ensure!(response.status().is_success(), "{path} answered {}", response.text().await?);
        Ok(response.json().await?)
    }
}
