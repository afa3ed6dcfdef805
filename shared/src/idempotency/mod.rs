//! One key, one outcome. An answer is stored by the transaction that does the work, and a running
//! request is marked only by a lock, so a crash leaves nothing behind.

mod answers;
mod key;
mod single;

use std::time::Duration;

use serde::Serialize;

pub(crate) use answers::Answers;
pub use key::{Key, KeySpace};
pub use single::{around, once, stored};

use crate::{Code, Problem};

pub struct Keyed<T> {
    pub key: Option<Key>,
    pub request: T,
}

/// What a client is told.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
    pub replayed: bool,
    /// Set on refusals that ask for the same request again.
    pub retry_after: Option<Duration>,
}

impl Answer {
    pub fn new(status: u16, body: &impl Serialize) -> Self {
        Self {
            status,
            body: serde_json::to_vec(body).expect("answers have string keys"),
            replayed: false,
            retry_after: None,
        }
    }

    /// Successes and refusals that come from stored state are final. After invalid input, the key is
    /// free for the corrected request.
    fn is_final(&self) -> bool {
        matches!(self.status, 200..300 | 404 | 409)
    }
}

impl From<Problem> for Answer {
    fn from(problem: Problem) -> Self {
        let passes =
            matches!(problem.code, Code::RequestInFlight | Code::Overloaded | Code::Unavailable);
        Self {
            retry_after: passes.then_some(Duration::from_secs(1)),
            ..Self::new(problem.status, &problem)
        }
    }
}

#[derive(Debug)]
pub enum Outcome {
    Answered(Answer),
    /// Nothing was done, because another request holds the key.
    KeyBusy,
    /// Nothing was done, because another transaction holds a product or an order.
    RowBusy,
}
