use std::collections::BTreeMap;

use outboxd_shared::{bounded, checked_text, keywords};
use reqwest::header::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::guard::AddressGuard;
use super::mask::{MASK, split_secrets};
use crate::template::{Template, Templates};
use outboxd_shared::Problem;

const MAX_HEADERS: usize = 50;
/// outboxd sets these itself.
const RESERVED_HEADERS: &[&str] = &[
    "connection",
    "content-length",
    "host",
    "idempotency-key",
    "transfer-encoding",
    "upgrade",
    "webhook-id",
    "webhook-signature",
    "webhook-timestamp",
];

checked_text! {
    /// An http or https URL.
    WebhookUrl: 2048 { "pattern": "^https?://" }, |text| match Url::parse(text.trim()) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_fragment(None);
            // Escaping makes it longer, and the stored URL must pass this check again with each change.
            if url.as_str().len() > 2048 { Err("must be at most 2048 characters".into()) } else { Ok(url.into()) }
        }
        _ => Err("must be a URL that starts with https:// or http://".into()),
    },
    /// A header's value.
    HeaderText: 8192, |text| match HeaderValue::from_str(text.trim()) {
        Ok(_) => Ok(text.trim().to_owned()),
        Err(_) => Err("must not contain line breaks or control characters".into()),
    },
}

keywords! {
    #[derive(Default)]
    Method { #[default] Post = "POST", Put = "PUT", Patch = "PATCH", Delete = "DELETE" }
}

bounded! {
    /// An HTTP status.
    HttpStatus: 200..=599
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewWebhook {
    url: WebhookUrl,
    headers: Option<BTreeMap<String, HeaderText>>,
    method: Option<Method>,
    /// JSON to send in place of the standard envelope.
    body: Option<Template>,
    /// The statuses that count as delivered; any 2xx when left out.
    #[schemars(length(min = 1))]
    success_statuses: Option<Vec<HttpStatus>>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Webhook {
    /// With its secret parts masked.
    #[schemars(with = "String")]
    pub url: Url,
    /// With their values masked.
    pub headers: BTreeMap<String, String>,
    pub method: Method,
    pub body: Option<String>,
    /// Null means any 2xx.
    pub success_statuses: Option<Vec<i64>>,
}

impl NewWebhook {
    pub fn checked(self) -> Result<Webhook, Problem> {
        let headers = self.headers.unwrap_or_default();
        if headers.len() > MAX_HEADERS {
            let complaint = format!("must have at most {MAX_HEADERS} entries");
            return Err(Problem::invalid("headers", complaint));
        }
        if self.success_statuses.as_ref().is_some_and(Vec::is_empty) {
            let complaint = "must not be empty: leave it out for any 2xx";
            return Err(Problem::invalid("success_statuses", complaint));
        }
        let headers = headers.into_iter().map(|(name, value)| Ok((header_name(&name)?, value.0)));
        let webhook = Webhook {
            url: self.url.parse().expect("a WebhookUrl is a URL"),
            headers: headers.collect::<Result<_, Problem>>()?,
            method: self.method.unwrap_or_default(),
            body: self.body.map(String::from),
            success_statuses: self
                .success_statuses
                .map(|all| all.iter().map(|one| one.get()).collect()),
        };
        Ok(webhook)
    }
}

fn header_name(name: &str) -> Result<String, Problem> {
    let name = name.trim();
    let complaint = match name.parse::<HeaderName>() {
        Ok(parsed) if RESERVED_HEADERS.contains(&parsed.as_str()) => "is set by outboxd",
        Ok(_) if name.len() <= 256 => return Ok(name.to_owned()),
        _ => "is not a valid header name",
    };
    Err(Problem::invalid(format!("headers.{name}"), complaint))
}

impl Webhook {
    /// Puts the real values back where `current`'s were repeated in their masked form, and checks a new URL
    /// against the guard.
    pub fn admit(&mut self, current: Option<Self>, guard: &AddressGuard) -> Result<(), Problem> {
        const MASKED: &str = "holds a masked value: send the real one";
        match &current {
            Some(current)
                if self.url == current.url || self.url == split_secrets(&current.url).0 =>
            {
                self.url = current.url.clone()
            }
            _ if self.url.as_str().contains(MASK) => return Err(Problem::invalid("url", MASKED)),
            _ => guard
                .check_literal(&self.url)
                .map_err(|error| Problem::invalid("url", error.to_string()))?,
        }
        let current = current.map(|current| current.headers).unwrap_or_default();
        for (name, value) in self.headers.iter_mut().filter(|(_, value)| value.contains(MASK)) {
            let real = current
                .iter()
                .find(|(kept, _)| kept.eq_ignore_ascii_case(name))
                .map(|(_, real)| real);
            // Such as `Bearer ***`, which is neither the mask nor the real value.
            let real = real.filter(|real| value == MASK || value == *real);
            *value =
                real.ok_or_else(|| Problem::invalid(format!("headers.{name}"), MASKED))?.clone();
        }
        Ok(())
    }

    pub fn masked(mut self) -> Self {
        self.url = split_secrets(&self.url).0;
        self.headers.values_mut().for_each(|value| *value = MASK.into());
        self
    }

    pub fn templates(&self) -> Option<Templates> {
        self.body.as_deref().map(|body| Templates::new([("body", Some(body))]))
    }
}
