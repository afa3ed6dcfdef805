use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use percent_encoding::percent_decode_str;
use reqwest::header::{
    ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER, USER_AGENT,
};
use reqwest::{Certificate, Client, Request, StatusCode, redirect, retry};
use tokio::time::timeout;
use uuid::Uuid;

use super::guard::{AddressGuard, Forbidden};
use super::mask::{MASK, split_secrets};
use super::settings::Webhook;
use super::signature::Signer;
use crate::causes::{causes, is_about_tls};
use crate::envelope::envelope;
use crate::template::Templates;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use outboxd_outbox::destinations::{Sender, SigningSecret};
use outboxd_outbox::{Message, Outcome, Verdict};
use outboxd_shared::Error;

/// The status alone decides the outcome. A response's body is read to be shown, and so that the connection
/// can be used again, but only for this long and up to this size.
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

pub(super) fn client(guard: &AddressGuard, authorities: Option<&[u8]>) -> anyhow::Result<Client> {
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

pub(super) fn body(templates: Option<&Templates>, message: &Message) -> Result<String, String> {
    match templates {
        Some(templates) => templates.render_json("body", &Templates::context(message)?),
        None => Ok(envelope(message)),
    }
}

pub(super) struct WebhookSender {
    client: Client,
    /// All of a request that is the same for every message.
    blank: Request,
    forbidden: Option<Forbidden>,
    templates: Option<Templates>,
    signer: Signer,
    success_statuses: Option<Vec<i64>>,
    /// To mask in responses, since receivers echo URLs and headers in their error pages.
    secrets: Vec<String>,
}

impl Sender for WebhookSender {
    fn send<'a>(
        &'a self,
        messages: &'a [Message],
        limit: Duration,
    ) -> LocalBoxFuture<'a, Vec<Outcome>> {
        async move { vec![self.post(&messages[0], limit).await] }.boxed_local()
    }
}

impl WebhookSender {
    pub fn new(
        webhook: Webhook,
        signing: &[SigningSecret],
        client: &Client,
        guard: &AddressGuard,
    ) -> outboxd_shared::Result<Self> {
        let unusable = |what| Error::Inconsistent(format!("the stored {what} cannot be sent"));
        let mut headers = HeaderMap::from_iter([
            (ACCEPT, HeaderValue::from_static("*/*")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (USER_AGENT, HeaderValue::from_static(concat!("outboxd/", env!("CARGO_PKG_VERSION")))),
        ]);
        let mut secrets = split_secrets(&webhook.url).1;
        let decoded = |secret: &String| percent_decode_str(secret).decode_utf8_lossy().into_owned();
        secrets.extend(secrets.iter().map(decoded).collect::<Vec<_>>());
        for (name, value) in &webhook.headers {
            let header = name.parse::<HeaderName>().ok().zip(value.parse().ok());
            let (name, parsed) = header.ok_or_else(|| unusable("headers"))?;
            headers.insert(name, parsed);
            secrets.extend(value.rsplit(' ').next().map(str::to_owned));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        // Empty for now, so that filling them in for each message does not make the map grow.
        headers.extend(SIGNING_HEADERS.map(|name| (name, HeaderValue::from_static(""))));
        let method = webhook.method.as_str().parse().expect("each Method is one of HTTP's");
        let blank = client.request(method, webhook.url.clone()).headers(headers);
        Ok(Self {
            client: client.clone(),
            blank: blank.build().map_err(|_| unusable("URL"))?,
            forbidden: guard.check_literal(&webhook.url).err(),
            templates: webhook.templates()?,
            signer: Signer::new(signing),
            success_statuses: webhook.success_statuses,
            secrets,
        })
    }

    async fn post(&self, message: &Message, limit: Duration) -> Outcome {
        if let Some(forbidden) = &self.forbidden {
            return Outcome::unanswered("forbidden_address", &forbidden.to_string());
        }
        if let Some(templates) = &self.templates {
            templates.take_turn().await;
        }
        let body = match body(self.templates.as_ref(), message) {
            Ok(body) => body,
            Err(reason) => return Outcome::unrenderable(&reason),
        };
        match timeout(limit, self.client.execute(self.signed(message, body))).await {
            Ok(Ok(response)) => self.judge(response).await,
            Ok(Err(error)) => self.explain(&error.without_url()),
            Err(_) => Outcome::timed_out(limit),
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

    async fn judge(&self, mut response: reqwest::Response) -> Outcome {
        let status = response.status();
        let accepted = match &self.success_statuses {
            Some(statuses) => statuses.contains(&status.as_u16().into()),
            None => status.is_success(),
        };
        let (verdict, retry_in) = match status {
            _ if accepted => (Verdict::Delivered, None),
            StatusCode::GONE => (Verdict::Gone, None),
            _ => (Verdict::Retry, response.headers().get(RETRY_AFTER).and_then(retry_after)),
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
        let (error, body) =
            ((!accepted).then_some("status"), self.scrub(&String::from_utf8_lossy(&body)));
        let outcome = Outcome::new(verdict, Some(status.as_u16()), error, &body);
        Outcome { retry_in: retry_in.unwrap_or_default(), ..outcome }
    }

    fn explain(&self, error: &reqwest::Error) -> Outcome {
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
        Outcome::unanswered(class, &self.scrub(&causes[causes.len() - 1].to_string()))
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
