//! A group of routes, with what the API description says of them together.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use crate::route::{Route, SchemaOf};

#[derive(Default)]
pub struct Topic {
    pub name: &'static str,
    pub about: &'static str,
    /// What stands in the braces of its paths.
    pub parameter: Option<Parameter>,
    /// Those of one path are next to each other.
    pub routes: Vec<Route>,
    pub events: Vec<EventDescription>,
}

pub struct Parameter {
    pub about: &'static str,
    pub schema: Schema,
    pub example: &'static str,
}

/// An event that outboxd publishes.
pub struct EventDescription {
    pub event_type: &'static str,
    /// What generated code calls it.
    pub id: &'static str,
    pub summary: &'static str,
    pub data: SchemaOf,
    pub example_key: &'static str,
    pub example_data: Value,
}

impl EventDescription {
    pub fn of<Data: JsonSchema>(
        event_type: &'static str,
        id: &'static str,
        summary: &'static str,
        example_key: &'static str,
        example_data: Value,
    ) -> Self {
        let data = SchemaGenerator::subschema_for::<Data>;
        Self { event_type, id, summary, data, example_key, example_data }
    }
}
