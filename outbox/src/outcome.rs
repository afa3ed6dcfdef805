//! How an attempt ended. A sender makes this, and it reaches the queue under the same name.

use std::time::Duration;

use outboxd_shared::Error;

/// How much of a response an attempt keeps.
const RESPONSE_BYTES: usize = 512;

/// Whose fault an attempt's result is. A sender only tells these apart; `policy.rs` says what follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Delivered,
    /// This message can never work as things are, though others may.
    Rejected,
    /// The receiver works, and does not take this message. It may take it later.
    Refused,
    /// The receiver asks us to slow down.
    Throttled,
    /// Nothing can be delivered now: the receiver is down, or will not serve our address, login or account.
    Unavailable,
    /// The receiver asks for nothing more.
    Gone,
    /// The worker could not make the attempt, as when it has no socket to spare.
    Local,
}

#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    /// How long the receiver asked us to wait before we send this message again.
    pub retry_after: Option<Duration>,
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
        Self { verdict, retry_after: None, status, error, response }
    }

    /// The receiver gave no answer.
    pub fn unanswered(error: &'static str, reason: &str) -> Self {
        Self::new(Verdict::Unavailable, None, Some(error), reason)
    }

    pub fn timed_out(limit: Duration) -> Self {
        Self::unanswered("timeout", &format!("no answer within {} ms", limit.as_millis()))
    }

    pub fn local(reason: &str) -> Self {
        Self::new(Verdict::Local, None, Some("worker"), reason)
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
