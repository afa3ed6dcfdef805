//! A destination's definition, as it is stored and shown. It was checked when it was given, in `input.rs`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::retry::Retry;
use super::settings::Settings;

/// The pattern for every event type but `outboxd.*`.
pub(super) const EVERYTHING: &str = "*";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Definition {
    #[serde(flatten)]
    pub options: Options,
    #[serde(flatten)]
    #[schemars(skip)]
    pub settings: Settings,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Kind")]
pub struct KindName(pub String);

impl fmt::Display for KindName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

// The fields that every kind has.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Options {
    pub name: String,
    pub kind: KindName,
    /// `*` means all but `outboxd.*`.
    pub event_types: Vec<String>,
    pub timeout_ms: i64,
    /// Attempts at once, for each worker.
    pub max_in_flight: i64,
    /// Across all workers.
    pub rate_per_second: Option<f64>,
    /// Whether events of one key go one at a time, in order.
    pub ordered: bool,
    /// Null when the breaker is off.
    pub breaker_threshold: Option<i64>,
    pub retry: Retry,
}

impl Options {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms as u64)
    }

    /// `event_types` as the rows of `outbox.subscriptions`: LIKE patterns, filed under their first segment or
    /// under `*`. No event matches two of the rows, so none is queued twice.
    pub(super) fn subscriptions(&self) -> BTreeMap<String, Vec<String>> {
        let everything = self.event_types.iter().any(|pattern| pattern == EVERYTHING);
        let mut by_root: BTreeMap<_, Vec<_>> =
            everything.then(|| ("*".into(), vec!["%".into()])).into_iter().collect();
        for pattern in self.event_types.iter().map(|pattern| pattern.to_ascii_lowercase()) {
            if !everything || pattern.starts_with("outboxd.") {
                let root = pattern.split('.').next().unwrap_or_default().to_owned();
                by_root
                    .entry(root)
                    .or_default()
                    .push(pattern.replace('_', "\\_").replace('*', "%"));
            }
        }
        by_root
    }
}
