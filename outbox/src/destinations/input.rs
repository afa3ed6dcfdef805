//! A destination as a user gives it, checked and made into a `Definition`.

use std::ops::RangeInclusive;

use outboxd_shared::input::{UNKNOWN_FIELD, from_value, label};
use outboxd_shared::{Error, Problem, Result, bounded, checked_text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::definition::{Definition, EVERYTHING, KindName, Options};
use super::kind::{Kinds, Profile};
use super::retry::Retry;
use super::settings::{Settings, members};
use crate::events::EventType;

const MAX_EVENT_TYPES: usize = 200;
const RATES: RangeInclusive<f64> = 0.001..=1_000_000.0;
const DEFAULT_TIMEOUT_MS: i64 = 15_000;
const DEFAULT_BREAKER_THRESHOLD: i64 = 20;

checked_text! {
    /// Unique, whatever the letter case.
    DestinationName: 100, label,
    /// An event type, `order.*` for all below it at any depth, or `*` for all but `outboxd.*`.
    EventPattern: 255 { "pattern": r"^(\*|[A-Za-z0-9_:/-]+(\.[A-Za-z0-9_:/-]+)*(\.\*)?)$" }, |text| match text.trim() {
        text if text == "*" || text.strip_suffix(".*").unwrap_or(text).parse::<EventType>().is_ok() => Ok(text.to_owned()),
        _ => Err("must be an event type such as order.created, a prefix such as order.*, or *".into()),
    },
}

bounded! {
    /// How long one attempt may take, in milliseconds.
    TimeoutMs: 1..=300_000,
    /// Attempts at once, for each worker.
    MaxInFlight: 1..=10_000,
    /// Attempts that must fail in a row before the destination counts as down.
    BreakerThreshold: 1..=1_000_000,
}

/// The fields that every kind has.
#[derive(Deserialize, JsonSchema)]
pub struct NewOptions {
    name: DestinationName,
    kind: Option<String>,
    /// `["*"]` when left out: all but `outboxd.*`.
    #[schemars(length(min = 1, max = MAX_EVENT_TYPES))]
    event_types: Option<Vec<EventPattern>>,
    timeout_ms: Option<TimeoutMs>,
    max_in_flight: Option<MaxInFlight>,
    /// Across all workers.
    #[schemars(range(min = *RATES.start(), max = *RATES.end()))]
    rate_per_second: Option<f64>,
    /// Whether events of one key go one at a time, in order. It cannot be changed later.
    ordered: Option<bool>,
    /// Null turns the breaker off.
    #[serde(default = "default_breaker_threshold")]
    breaker_threshold: Option<BreakerThreshold>,
    retry: Option<Retry>,
}

fn default_breaker_threshold() -> Option<BreakerThreshold> {
    Some(BreakerThreshold(DEFAULT_BREAKER_THRESHOLD))
}

impl NewOptions {
    fn checked(self, kind: &Profile) -> Result<Options, Problem> {
        let defaults = Options::defaults(kind);
        let event_types = self.event_types.map_or(defaults.event_types, |patterns| {
            patterns.into_iter().map(|pattern| pattern.0).collect()
        });
        if event_types.is_empty() {
            let complaint =
                "must not be empty: give * for every event, or pause the destination to send none";
            return Err(Problem::invalid("event_types", complaint));
        }
        if event_types.len() > MAX_EVENT_TYPES {
            let complaint = format!("must have at most {MAX_EVENT_TYPES} entries");
            return Err(Problem::invalid("event_types", complaint));
        }
        if self.rate_per_second.is_some_and(|rate| !RATES.contains(&rate)) {
            let complaint = format!("must be from {} to {}", RATES.start(), RATES.end());
            return Err(Problem::invalid("rate_per_second", complaint));
        }
        Ok(Options {
            name: self.name.0,
            kind: defaults.kind,
            event_types,
            timeout_ms: self.timeout_ms.map_or(defaults.timeout_ms, TimeoutMs::get),
            max_in_flight: self.max_in_flight.map_or(defaults.max_in_flight, MaxInFlight::get),
            rate_per_second: self.rate_per_second,
            ordered: self.ordered.unwrap_or(defaults.ordered),
            breaker_threshold: self.breaker_threshold.map(BreakerThreshold::get),
            retry: self.retry.unwrap_or(defaults.retry),
        })
    }
}

impl Options {
    /// With an empty name.
    pub fn defaults(kind: &Profile) -> Self {
        Self {
            name: String::new(),
            kind: KindName(kind.name.into()),
            event_types: vec![EVERYTHING.into()],
            timeout_ms: DEFAULT_TIMEOUT_MS,
            max_in_flight: kind.default_max_in_flight,
            rate_per_second: None,
            ordered: true,
            breaker_threshold: Some(DEFAULT_BREAKER_THRESHOLD),
            retry: Retry::default(),
        }
    }
}

impl Definition {
    /// Null means the default, except that it turns the breaker off.
    pub(super) fn admit(
        kinds: &Kinds,
        mut fields: Map<String, Value>,
        current: Option<&Settings>,
    ) -> Result<Self> {
        let given: Vec<_> = fields.keys().cloned().collect();
        fields.retain(|name, value| !value.is_null() || name == "breaker_threshold");
        let options: NewOptions = from_value(fields.clone().into())?;
        let kind = kinds.chosen(options.kind.as_deref())?;
        let options = options.checked(kind.profile())?;

        let common = members(&options);
        fields.retain(|name, _| !common.contains_key(name));
        let settings = kind.admit(Settings(fields), current).map_err(|mut error| {
            // The refusal lists the known fields, and the kind knows only its own.
            if let Error::Refused(problem) = &mut error
                && problem.detail.starts_with(UNKNOWN_FIELD)
            {
                problem.detail.extend(common.keys().map(|name| format!(", {name}")));
            }
            error
        })?;
        // A misspelt field is refused when it is null too, or a patch would seem to have cleared it.
        match given
            .iter()
            .find(|&name| !common.contains_key(name) && !settings.0.contains_key(name))
        {
            Some(name) => Err(Problem::invalid(name, UNKNOWN_FIELD).into()),
            None => Ok(Self { options, settings }),
        }
    }

    /// As in RFC 7396: an object, such as `retry`, changes member by member, and null removes a member.
    pub(super) fn patched(&self, kinds: &Kinds, patch: Map<String, Value>) -> Result<Self> {
        let mut fields = members(self);
        for (name, value) in patch {
            match (fields.get_mut(&name), value) {
                (Some(Value::Object(current)), Value::Object(changes)) => {
                    current.retain(|member, _| {
                        !changes.keys().any(|changed| changed.trim().eq_ignore_ascii_case(member))
                    });
                    current.extend(changes.into_iter().filter(|(_, value)| !value.is_null()));
                }
                // `[]` is how PHP writes `{}`, which changes nothing.
                (Some(Value::Object(_)), Value::Array(items)) if items.is_empty() => {}
                (Some(current), value) if name == "kind" || name == "ordered" => {
                    if !current.to_string().eq_ignore_ascii_case(&value.to_string()) {
                        return Err(Problem::invalid(
                            name,
                            "cannot be changed: create another destination",
                        )
                        .into());
                    }
                }
                (_, value) => drop(fields.insert(name, value)),
            }
        }
        Self::admit(kinds, fields, Some(&self.settings))
    }
}
