use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use outboxd_outbox::destinations::{Sender, SigningSecret};
use outboxd_outbox::{Message, Outcome, Verdict};
use outboxd_shared::Error;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use reqwest::{Client, Request};
use tokio::time::timeout;
use uuid::Uuid;

use super::client::Clients;
use super::guard::{AddressGuard, Forbidden};
use super::scrub::Scrubber;
use super::settings::Webhook;
use super::signature::Signer;
use super::verdict;
use crate::causes::{causes, explain_tls, is_local};
use crate::envelope::envelope;
use crate::template::Templates;

/// The status alone decides the outcome. A response's body is read to be shown, and so that the connection
/// can be used again, but only for this long and up to this size.
const BODY_PATIENCE: Duration = Duration::from_millis(500);
const MAX_BODY_BYTES: usize = 16 * 1024;
const SIGNING_HEADERS: [HeaderName; 4] = [
    HeaderName::from_static("idempotency-key"),
    HeaderName::from_static("webhook-id"),
    HeaderName::from_static("webhook-timestamp"),
    HeaderName::from_static("webhook-signature"),
];

pub(super) struct WebhookSender {
    clients: Clients,
    client: RefCell<Rc<Client>>,
    /// All of a request that is the same for every message.
    blank: Request,
    forbidden: Option<Forbidden>,
    templates: Option<Templates>,
    signer: Signer,
    success_statuses: Option<Vec<i64>>,
    scrubber: Scrubber,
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
        clients: &Clients,
        guard: &AddressGuard,
    ) -> outboxd_shared::Result<Self> {
        let unusable = |what| Error::Inconsistent(format!("the stored {what} cannot be sent"));
        let mut headers = HeaderMap::from_iter([
            (ACCEPT, HeaderValue::from_static("*/*")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (USER_AGENT, HeaderValue::from_static(concat!("outboxd/", env!("CARGO_PKG_VERSION")))),
        ]);
        for (name, value) in &webhook.headers {
            let header = name.parse::<HeaderName>().ok().zip(value.parse().ok());
            let (name, parsed) = header.ok_or_else(|| unusable("headers"))?;
            headers.insert(name, parsed);
        }
        // Empty for now, so that filling them in for each message does not make the map grow.
        headers.extend(SIGNING_HEADERS.map(|name| (name, HeaderValue::from_static(""))));
        let method = webhook.method.as_str().parse().expect("each Method is one of HTTP's");
        let blank = clients.shared.request(method, webhook.url.clone()).headers(headers);
        Ok(Self {
            clients: clients.clone(),
            client: RefCell::new(clients.shared.clone().into()),
            scrubber: Scrubber::new(&webhook),
            blank: blank.build().map_err(|_| unusable("URL"))?,
            forbidden: guard.check_literal(&webhook.url).err(),
            templates: webhook.templates(),
            signer: Signer::new(signing),
            success_statuses: webhook.success_statuses,
        })
    }

    async fn post(&self, message: &Message, limit: Duration) -> Outcome {
        if let Some(forbidden) = &self.forbidden {
            return Outcome::unanswered("forbidden_address", &forbidden.to_string());
        }
        let body = match &self.templates {
            Some(templates) => match templates.render(message).await {
                Ok(mut texts) => texts.remove("body").unwrap_or_default(),
                Err(outcome) => return outcome,
            },
            None => envelope(message),
        };
        let client = self.client.borrow().clone();
        match timeout(limit, client.execute(self.signed(message, body))).await {
            Ok(Ok(response)) => self.judge(response).await,
            Ok(Err(error)) => self.explain(&error.without_url()),
            Err(_) => {
                self.leave_connections_of(&client);
                Outcome::timed_out(limit)
            }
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
        let (verdict, retry_after) = match accepted {
            true => (Verdict::Delivered, None),
            false => verdict::judge(status, response.headers(), chrono::Utc::now()),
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
            ((!accepted).then_some("status"), self.scrubber.scrub(&String::from_utf8_lossy(&body)));
        let outcome = Outcome::new(verdict, Some(status.as_u16()), error, &body);
        Outcome { retry_after, ..outcome }
    }

    fn explain(&self, error: &reqwest::Error) -> Outcome {
        let causes: Vec<_> = causes(error).collect();
        let reason = self.scrubber.scrub(&causes[causes.len() - 1].to_string());
        if is_local(error) {
            return Outcome::local(&reason);
        }
        if let Some(explanation) = explain_tls(error) {
            return Outcome::unanswered("tls", &explanation);
        }
        let class = if causes.iter().any(|cause| cause.is::<Forbidden>()) {
            "forbidden_address"
        } else if causes.iter().any(|cause| cause.to_string().starts_with("dns error")) {
            "dns"
        } else if error.is_connect() {
            "connect"
        } else {
            "network"
        };
        Outcome::unanswered(class, &reason)
    }

    /// A balancer or a firewall that stalls one open connection has most likely stalled the idle ones too,
    /// and each would cost a timeout. Other destinations keep theirs.
    fn leave_connections_of(&self, stalled: &Rc<Client>) {
        if Rc::ptr_eq(stalled, &self.client.borrow()) {
            self.client.replace(self.clients.fresh().into());
        }
    }
}
