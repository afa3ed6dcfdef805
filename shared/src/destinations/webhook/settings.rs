use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::AddressGuard;
use super::mask::{MASK, split_secrets};
use crate::Problem;
use crate::destinations::template::{Template, Templates};
use crate::input::{bounded, checked_text, keywords};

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
    WebhookUrl: 2048, |text| match Url::parse(text.trim()) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_fragment(None);
            // Escaping makes it longer, and what is stored must pass this check again.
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

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    pub url: WebhookUrl,
    #[serde(default)]
    pub headers: BTreeMap<String, HeaderText>,
    #[serde(default)]
    pub method: Method,
    /// JSON to send in place of the standard envelope.
    pub body: Option<Template>,
    /// The statuses that count as delivered; any 2xx when left out.
    #[schema(min_items = 1)]
    pub success_statuses: Option<Vec<HttpStatus>>,
}

impl WebhookSettings {
    pub(crate) fn checked(mut self) -> Result<Self, Problem> {
        if self.headers.len() > MAX_HEADERS {
            return Err(Problem::invalid(
                "headers",
                format!("must have at most {MAX_HEADERS} entries"),
            ));
        }
        self.headers =
            self.headers.into_iter().map(|(name, value)| (name.trim().to_owned(), value)).collect();
        for name in self.headers.keys() {
            let complaint = match name.parse::<HeaderName>() {
                Ok(name) if RESERVED_HEADERS.contains(&name.as_str()) => "is set by outboxd",
                Ok(_) if name.len() <= 256 => continue,
                _ => "is not a valid header name",
            };
            return Err(Problem::invalid(format!("headers.{name}"), complaint));
        }
        if self.success_statuses.as_ref().is_some_and(Vec::is_empty) {
            return Err(Problem::invalid(
                "success_statuses",
                "must not be empty: leave it out for any 2xx",
            ));
        }
        self.templates()?;
        Ok(self)
    }

    pub(crate) fn admit(
        &mut self,
        current: Option<&Self>,
        guard: &AddressGuard,
    ) -> Result<(), Problem> {
        const MASKED: &str = "holds a masked value: send the real one";
        match current {
            Some(current)
                if self.url == current.url || self.url == current.clone().masked().url =>
            {
                self.url = current.url.clone()
            }
            _ if self.url.contains(MASK) => return Err(Problem::invalid("url", MASKED)),
            _ => guard
                .check_literal(&self.parsed_url())
                .map_err(|error| Problem::invalid("url", error.to_string()))?,
        }
        for (name, value) in self.headers.iter_mut().filter(|(_, value)| &***value == MASK) {
            let kept = current.and_then(|current| {
                current.headers.iter().find(|(kept, _)| kept.eq_ignore_ascii_case(name))
            });
            *value =
                kept.ok_or_else(|| Problem::invalid(format!("headers.{name}"), MASKED))?.1.clone();
        }
        Ok(())
    }

    pub(crate) fn masked(mut self) -> Self {
        self.url = WebhookUrl(split_secrets(&self.parsed_url()).0.into());
        self.headers.values_mut().for_each(|value| *value = HeaderText(MASK.into()));
        self
    }

    pub(super) fn parsed_url(&self) -> Url {
        self.url.parse().expect("it was checked when it was read")
    }

    pub(super) fn templates(&self) -> Result<Option<Templates>, Problem> {
        self.body.as_ref().map(|body| Templates::compile([("body", Some(body))])).transpose()
    }
}
