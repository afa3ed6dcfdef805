//! What every kind of destination is given, and what it answers.

use std::time::Duration;

use chrono::{DateTime, SecondsFormat, Utc};
use uuid::Uuid;

use crate::outbox::deliveries::DeliveryId;

/// How much of a response an attempt keeps.
pub(super) const RESPONSE_BYTES: usize = 512;

pub struct Message {
    pub delivery_id: DeliveryId,
    pub event_id: Uuid,
    pub event_type: String,
    pub key: Option<String>,
    pub timestamp: DateTime<Utc>,
    /// JSON, as it was published.
    pub data: String,
}

impl Message {
    /// The body of a plain webhook, and what templates see.
    pub(super) fn envelope(&self) -> String {
        let mut id = Uuid::encode_buffer();
        let timestamp = self.timestamp.to_rfc3339_opts(SecondsFormat::Micros, true);
        let key = serde_json::to_string(&self.key).expect("text can be written as JSON");
        // An event's type holds nothing that JSON would escape.
        let id = self.event_id.hyphenated().encode_lower(&mut id);
        #[rustfmt::skip]
        let pieces = [
            r#"{"id":""#, id, r#"","type":""#, &self.event_type, r#"","timestamp":""#, &timestamp,
            r#"","key":"#, &key, r#","data":"#, &self.data, "}",
        ];
        pieces.concat()
    }
}

/// What an attempt means for its delivery.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    Accepted,
    /// It may work later; the receiver may have said when.
    Failed {
        retry_after: Option<Duration>,
    },
    /// This message cannot work as things are, though others may.
    Rejected,
    /// The destination asks for nothing more.
    Gone,
}

pub struct Sent {
    pub response: Response,
    pub status: Option<u16>,
    /// The class of error.
    pub error: Option<&'static str>,
    /// The start of what the receiver said, or why it said nothing.
    pub text: Option<String>,
}

impl Sent {
    pub(super) fn new(
        response: Response,
        status: Option<u16>,
        error: Option<&'static str>,
        text: &str,
    ) -> Self {
        // PostgreSQL stores no NUL.
        let text = text[..text.floor_char_boundary(RESPONSE_BYTES)].replace('\0', "\u{fffd}");
        Self { response, status, error, text: (!text.is_empty()).then_some(text) }
    }

    pub(super) fn failed(error: &'static str, text: &str) -> Self {
        Self::new(Response::Failed { retry_after: None }, None, Some(error), text)
    }

    pub(super) fn timed_out(limit: Duration) -> Self {
        Self::failed("timeout", &format!("no answer within {} ms", limit.as_millis()))
    }

    pub(super) fn unrenderable(reason: &str) -> Self {
        Self::new(Response::Rejected, None, Some("template"), reason)
    }
}
