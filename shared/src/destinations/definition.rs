//! A destination as a user defines it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Channel, Kind, Retry};
use crate::Problem;
use crate::input::{UNKNOWN_FIELD, bounded, checked_text, from_value, label};
use crate::outbox::events::EventType;

const MAX_EVENT_TYPES: usize = 200;
const RATES: std::ops::RangeInclusive<f64> = 0.001..=1_000_000.0;

checked_text! {
    /// Unique, whatever the letter case.
    DestinationName: 100, label,
    /// An event type, `order.*` for all below it at any depth, or `*` for all but `outboxd.*`.
    EventPattern: 255, |text| match text.trim() {
        text if text == "*" || text.strip_suffix(".*").unwrap_or(text).parse::<EventType>().is_ok() => Ok(text.to_owned()),
        _ => Err("must be an event type such as order.created, a prefix such as order.*, or *".into()),
    },
}

bounded! {
    /// How long one attempt may take, in milliseconds.
    TimeoutMs: 1..=300_000,
    /// Attempts at once, for each worker.
    MaxInFlight: 1..=10_000,
    /// First attempts that must fail in a row before the destination counts as down.
    BreakerThreshold: 1..=1_000_000,
}

/// The settings that every kind has.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Options {
    pub name: DestinationName,
    #[serde(default = "webhook")]
    pub kind: Kind,
    /// Left out or empty, all but `outboxd.*`.
    #[serde(default)]
    #[schema(max_items = 200)]
    pub event_types: Vec<EventPattern>,
    #[serde(default = "fifteen_seconds")]
    pub timeout_ms: TimeoutMs,
    /// 64 for webhooks and 4 for email when left out.
    pub max_in_flight: Option<MaxInFlight>,
    /// Across all workers.
    #[schema(minimum = 0.001, maximum = 1_000_000)]
    pub rate_per_second: Option<f64>,
    /// Whether events of one key go one at a time, in order. It cannot be changed later.
    #[serde(default = "yes")]
    pub ordered: bool,
    /// Null turns the breaker off.
    #[serde(default = "twenty")]
    pub breaker_threshold: Option<BreakerThreshold>,
    #[serde(default)]
    pub retry: Retry,
}

fn webhook() -> Kind {
    Kind::Webhook
}

fn fifteen_seconds() -> TimeoutMs {
    TimeoutMs(15_000)
}

fn yes() -> bool {
    true
}

fn twenty() -> Option<BreakerThreshold> {
    Some(BreakerThreshold(20))
}

impl Options {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.get() as u64)
    }

    pub fn max_in_flight(&self) -> usize {
        self.max_in_flight.map_or(self.kind.default_max_in_flight(), MaxInFlight::get) as usize
    }

    /// LIKE patterns by their first segment, such that no event matches under two of those.
    pub(super) fn subscriptions(&self) -> BTreeMap<String, Vec<String>> {
        let everything =
            self.event_types.is_empty() || self.event_types.iter().any(|pattern| &**pattern == "*");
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

#[derive(Clone, Serialize, ToSchema)]
#[schema(as = NewDestination)]
pub struct Definition {
    #[serde(flatten)]
    pub options: Options,
    #[serde(flatten)]
    pub channel: Channel,
}

impl Definition {
    /// Null means the default, except that it turns the breaker off.
    pub(super) fn parse(mut fields: Map<String, Value>) -> Result<Self, Problem> {
        let given: Vec<_> = fields.keys().cloned().collect();
        fields.retain(|name, value| !value.is_null() || name == "breaker_threshold");
        let mut options: Options = from_value(fields.clone().into())?;
        options.max_in_flight = Some(MaxInFlight(options.max_in_flight() as i64));
        if options.event_types.len() > MAX_EVENT_TYPES {
            return Err(Problem::invalid(
                "event_types",
                format!("must have at most {MAX_EVENT_TYPES} entries"),
            ));
        }
        if options.rate_per_second.is_some_and(|rate| !RATES.contains(&rate)) {
            return Err(Problem::invalid(
                "rate_per_second",
                format!("must be from {} to {}", RATES.start(), RATES.end()),
            ));
        }
        let common = members(&options);
        fields.retain(|name, _| !common.contains_key(name));
        let channel = Channel::parse(options.kind, fields.into()).map_err(|mut problem| {
            // The kind's settings know only their own fields.
            if problem.detail.starts_with(UNKNOWN_FIELD) {
                problem.detail.extend(common.keys().map(|name| format!(", {name}")));
            }
            problem
        })?;
        // A misspelt field is refused when it is null too, or a patch would seem to have cleared it.
        let own = members(&channel);
        match given.iter().find(|&name| !common.contains_key(name) && !own.contains_key(name)) {
            Some(name) => Err(Problem::invalid(name, UNKNOWN_FIELD)),
            None => Ok(Self { channel, options }),
        }
    }

    pub(super) fn masked(self) -> Self {
        Self { channel: self.channel.masked(), ..self }
    }

    /// As in RFC 7396: `retry` and `headers` change member by member, and null removes a member.
    pub(super) fn patched(&self, patch: Map<String, Value>) -> Result<Self, Problem> {
        let mut fields = members(self);
        for (name, value) in patch {
            match (fields.get_mut(&name), value) {
                (Some(Value::Object(current)), Value::Object(changes)) => {
                    current.retain(|member, _| {
                        !changes.keys().any(|changed| changed.trim().eq_ignore_ascii_case(member))
                    });
                    current.extend(changes.into_iter().filter(|(_, value)| !value.is_null()));
                }
                (Some(current), value) if name == "kind" || name == "ordered" => {
                    if !current.to_string().eq_ignore_ascii_case(&value.to_string()) {
                        return Err(Problem::invalid(
                            name,
                            "cannot be changed: create another destination",
                        ));
                    }
                }
                (_, value) => drop(fields.insert(name, value)),
            }
        }
        Self::parse(fields)
    }
}

pub(super) fn members(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(members)) => members,
        _ => unreachable!("settings are structs"),
    }
}
