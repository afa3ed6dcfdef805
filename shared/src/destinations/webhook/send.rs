use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use percent_encoding::percent_decode_str;
use reqwest::header::{
    ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER, USER_AGENT,
};
use reqwest::{Certificate, Client, Request, StatusCode, redirect, retry};
use serde_json::{Value, json};
use tokio::time::timeout;
use uuid::Uuid;

use super::guard::Forbidden;
use super::mask::{MASK, split_secrets};
use super::signature::Signer;
use super::{AddressGuard, SigningSecret, WebhookSettings};
use crate::destinations::causes::{causes, is_about_tls};
use crate::destinations::template::Templates;
use crate::destinations::{Message, Response, Sent, Transports};

/// The status has decided by then. A body is read for the record and to keep the connection, within these.
const BODY_PATIENCE: Duration = Duration::from_millis(500);
const MAX_BODY_BYTES: usize = 16 * 1024;
/// Shorter values, such as the 2 of `?v=2`, would mask innocent text.
const SHORTEST_SECRET: usize = 6;
const SIGNING_HEADERS: [HeaderName; 4] = [
    HeaderName::from_static("idempotency-key"),
    HeaderName::from_static("webhook-id"),
    HeaderName::from_static("webhook-timestamp"),
    HeaderName::from_static("webhook-signature"),
];

pub(crate) fn client(guard: &AddressGuard, authorities: Option<&[u8]>) -> anyhow::Result<Client> {
    let certificates =
        Certificate::from_pem_bundle(authorities.unwrap_or_default()).unwrap_or_default();
    ensure!(
        authorities.is_none() || !certificates.is_empty(),
        "OUTBOXD_CA_FILE must hold certificates in PEM form"
    );
    // A proxy or a redirect would lead past the guard.
    let builder =
        Client::builder().no_proxy().redirect(redirect::Policy::none()).dns_resolver(guard.clone());
    builder
        // Retries are the queue's business. reqwest would copy each request in case of one.
        .retry(retry::never())
        .tls_certs_merge(certificates)
        .build()
        .context("cannot set up TLS: install ca-certificates, or set OUTBOXD_CA_FILE")
}

pub struct Sender {
    client: Client,
    settings: WebhookSettings,
    /// All of a request that is the same for every message.
    blank: Request,
    forbidden: Option<Forbidden>,
    templates: Option<Templates>,
    signer: Signer,
    /// Receivers echo URLs and headers in their error pages.
    secrets: Vec<String>,
}

impl Sender {
    pub(crate) fn new(
        settings: &WebhookSettings,
        signing: &[SigningSecret],
        transports: &Transports,
    ) -> Self {
        const CHECKED: &str = "the settings were checked when they were read";
        let url = settings.parsed_url();
        let mut headers = HeaderMap::from_iter([
            (ACCEPT, HeaderValue::from_static("*/*")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (USER_AGENT, HeaderValue::from_static(concat!("outboxd/", env!("CARGO_PKG_VERSION")))),
        ]);
        let mut secrets = split_secrets(&url).1;
        secrets.extend(
            secrets
                .clone()
                .iter()
                .map(|secret| percent_decode_str(secret).decode_utf8_lossy().into_owned()),
        );
        for (name, value) in &settings.headers {
            headers
                .insert(name.parse::<HeaderName>().expect(CHECKED), value.parse().expect(CHECKED));
            secrets.extend(value.rsplit(' ').next().map(str::to_owned));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        // With their places already made, the map need not grow for each message.
        headers.extend(SIGNING_HEADERS.map(|name| (name, HeaderValue::from_static(""))));
        let method = settings.method.as_str().parse().expect(CHECKED);
        let blank = transports.http.request(method, url.clone()).headers(headers);
        Self {
            client: transports.http.clone(),
            blank: blank.build().expect(CHECKED),
            forbidden: transports.guard.check_literal(&url).err(),
            templates: settings.templates().expect(CHECKED),
            signer: Signer::new(signing),
            settings: settings.clone(),
            secrets,
        }
    }

    pub(crate) fn preview(&self, message: &Message) -> Result<Value, String> {
        let masked = self.settings.clone().masked();
        Ok(
            json!({ "method": masked.method, "url": masked.url, "headers": masked.headers, "body": self.body(message)? }),
        )
    }

    pub(crate) async fn send(&self, message: &Message, limit: Duration) -> Sent {
        if let Some(forbidden) = &self.forbidden {
            return Sent::failed("forbidden_address", &forbidden.to_string());
        }
        if let Some(templates) = &self.templates {
            templates.take_turn().await;
        }
        let body = match self.body(message) {
            Ok(body) => body,
            Err(reason) => return Sent::unrenderable(&reason),
        };
        match timeout(limit, self.client.execute(self.signed(message, body))).await {
            Ok(Ok(response)) => self.judge(response).await,
            Ok(Err(error)) => self.explain(&error.without_url()),
            Err(_) => Sent::timed_out(limit),
        }
    }

    fn body(&self, message: &Message) -> Result<String, String> {
        match &self.templates {
            Some(templates) => templates.render_json("body", &Templates::context(message)?),
            None => Ok(message.envelope()),
        }
    }

    fn signed(&self, message: &Message, body: String) -> Request {
        const ASCII: &str = "ids, times and signatures are ASCII";
        let mut id = Uuid::encode_buffer();
        let id = &*message.event_id.hyphenated().encode_lower(&mut id);
        let timestamp = HeaderValue::from(chrono::Utc::now().timestamp());
        let signature = self.signer.sign(id, timestamp.to_str().expect(ASCII), &body);
        let id = HeaderValue::from_str(id).expect(ASCII);
        let values = [id.clone(), id, timestamp, signature.try_into().expect(ASCII)];
        let mut request = self.blank.try_clone().expect("the blank request has no body");
        for (name, value) in SIGNING_HEADERS.into_iter().zip(values) {
            request.headers_mut().insert(name, value);
        }
        *request.body_mut() = Some(body.into());
        request
    }

    async fn judge(&self, mut response: reqwest::Response) -> Sent {
        let status = response.status();
        let accepted = match &self.settings.success_statuses {
            Some(statuses) => {
                statuses.iter().any(|accepted| accepted.get() == i64::from(status.as_u16()))
            }
            None => status.is_success(),
        };
        let verdict = match status {
            _ if accepted => Response::Accepted,
            StatusCode::GONE => Response::Gone,
            _ => Response::Failed {
                retry_after: response.headers().get(RETRY_AFTER).and_then(retry_after),
            },
        };
        let mut body = Vec::new();
        let _ = timeout(BODY_PATIENCE, async {
            while let Ok(Some(chunk)) = response.chunk().await {
                body.extend_from_slice(&chunk[..chunk.len().min(MAX_BODY_BYTES)]);
                if body.len() >= MAX_BODY_BYTES {
                    break;
                }
            }
        })
        .await;
        Sent::new(
            verdict,
            Some(status.as_u16()),
            (!accepted).then_some("status"),
            &self.scrub(&String::from_utf8_lossy(&body)),
        )
    }

    fn explain(&self, error: &reqwest::Error) -> Sent {
        let causes: Vec<_> = causes(error).collect();
        let class = if causes.iter().any(|cause| cause.is::<Forbidden>()) {
            "forbidden_address"
        } else if is_about_tls(error) {
            "tls"
        } else if causes.iter().any(|cause| cause.to_string().starts_with("dns error")) {
            "dns"
        } else if error.is_connect() {
            "connect"
        } else {
            "network"
        };
        Sent::failed(class, &self.scrub(&causes[causes.len() - 1].to_string()))
    }

    fn scrub(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

/// Seconds or an HTTP date. Anything else is ignored.
fn retry_after(header: &HeaderValue) -> Option<Duration> {
    let text = header.to_str().ok()?.trim();
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(text.parse().map_or(Duration::MAX, Duration::from_secs));
    }
    httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok()
}
