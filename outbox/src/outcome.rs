//! How an attempt ended. A sender makes this, and it reaches the queue under the same name.

use std::time::Duration;

use outboxd_shared::Error;

/// How much of a response an attempt keeps.
const RESPONSE_BYTES: usize = 512;

/// What an attempt means for its delivery.
#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "outbox.verdict", rename_all = "lowercase")]
pub enum Verdict {
    Delivered,
    /// It may work later.
    Retry,
    /// It might have worked later, but has no attempts left. Only the retry policy says this.
    Exhausted,
    /// This message cannot work as things are, though others may.
    Rejected,
    /// The destination asks for nothing more.
    Gone,
}

#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The wait before a retry: first what the receiver asked for, and then what the retry policy made of it.
    pub retry_in: Duration,
    pub status: Option<u16>,
    /// The class of error, such as `timeout`.
    pub error: Option<&'static str>,
    /// The start of what the receiver said, or why it said nothing.
    pub response: Option<String>,
}

impl Outcome {
    pub fn new(
        verdict: Verdict,
        status: Option<u16>,
        error: Option<&'static str>,
        response: &str,
    ) -> Self {
        // PostgreSQL stores no NUL.
        let kept =
            response[..response.floor_char_boundary(RESPONSE_BYTES)].replace('\0', "\u{fffd}");
        let response = (!kept.is_empty()).then_some(kept);
        Self { verdict, retry_in: Duration::ZERO, status, error, response }
    }

    /// The receiver gave no answer.
    pub fn unanswered(error: &'static str, reason: &str) -> Self {
        Self::new(Verdict::Retry, None, Some(error), reason)
    }

    pub fn timed_out(limit: Duration) -> Self {
        Self::unanswered("timeout", &format!("no answer within {} ms", limit.as_millis()))
    }

    pub fn unrenderable(reason: &str) -> Self {
        Self::new(Verdict::Rejected, None, Some("template"), reason)
    }
}

/// A sender could not be made, which is no fault of the message.
impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self::unanswered("connect", &error.to_string())
    }
}
