use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// What a request with an idempotency key is told, unless it is refused here and now.
pub enum Answer<T> {
    /// The work has just been done. `json` is `value` as it is stored for repeats.
    Done { value: T, json: Vec<u8> },
    /// The key has been used before. `json` is what it got then: a `T`, or a `Problem` with its status.
    Replayed { json: Vec<u8>, refusal: Option<u16> },
}

impl<T> Answer<T> {
    pub(super) fn done(value: T) -> Self
    where
        T: Serialize,
    {
        Self::Done { json: to_json(&value), value }
    }

    pub fn is_replayed(&self) -> bool {
        matches!(self, Self::Replayed { .. })
    }

    /// For a caller that need not repeat the first answer byte for byte.
    pub fn into_value(self) -> Result<T>
    where
        T: DeserializeOwned,
    {
        match self {
            Self::Done { value, .. } => Ok(value),
            Self::Replayed { json, refusal: None } => from_json(&json),
            Self::Replayed { json, refusal: Some(_) } => Err(Error::Refused(from_json(&json)?)),
        }
    }
}

pub(super) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("answers have string keys")
}

fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| Error::Inconsistent(format!("a stored answer cannot be read: {error}")))
}
