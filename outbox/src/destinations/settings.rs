use outboxd_shared::{Error, Problem, Result, input};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The fields of a destination that are particular to its kind. Only that kind knows what they mean.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings(pub Map<String, Value>);

impl Settings {
    pub fn of(settings: &impl Serialize) -> Self {
        Self(members(settings))
    }

    /// Reads what a user gave, naming the field that is at fault.
    pub fn check<Given: DeserializeOwned>(self) -> Result<Given, Problem> {
        input::from_value(self.0.into())
    }

    /// Reads what was stored. `Stored` should check nothing, so that what an earlier release took can be
    /// read after the rules for new settings have become stricter.
    pub fn read<Stored: DeserializeOwned>(&self) -> Result<Stored> {
        Stored::deserialize(&self.0).map_err(|error| {
            Error::Inconsistent(format!("a destination's stored settings cannot be read: {error}"))
        })
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str()
    }
}

pub(super) fn members(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(members)) => members,
        _ => unreachable!("settings are structs"),
    }
}
