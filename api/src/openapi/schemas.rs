//! The schemas that the types derive.

use std::collections::{BTreeMap, BTreeSet};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Two generators, because a field that may be left out of a request is still always there in an answer.
pub struct Schemas {
    pub requests: SchemaGenerator,
    pub answers: SchemaGenerator,
}

impl Schemas {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into())
            .with_transform(RecursiveTransform(put_in_words))
            .with_transform(RecursiveTransform(use_common_formats));
        Self {
            requests: settings.clone().for_deserialize().into_generator(),
            answers: settings.for_serialize().into_generator(),
        }
    }

    /// Adds or replaces a schema that no type derives.
    pub fn define(&mut self, name: impl Into<String>, schema: Schema) {
        self.requests.definitions_mut().insert(name.into(), schema.into());
    }

    /// Whether the request that `reference` names needs a body. No body reads as `{}`.
    pub fn requires_a_field(&self, reference: &Schema) -> bool {
        let name =
            reference.get("$ref").and_then(Value::as_str).and_then(|path| path.rsplit('/').next());
        name.is_some_and(|name| self.requests.definitions()[name].get("required").is_some())
    }

    /// A type that is used both ways is described as a request, which is the looser of the two.
    pub fn into_named(mut self) -> Map<String, Value> {
        self.answers
            .take_definitions(true)
            .into_iter()
            .chain(self.requests.take_definitions(true))
            .collect()
    }
}

/// Joins a field's description, that of its type (see `scalar_schema!`) and its default. Client generators
/// would make a field that has a `default` a required one.
pub fn put_in_words(schema: &mut Schema) {
    let mut text = |keyword| Some(schema.remove(keyword)?.as_str()?.to_owned());
    let (of_field, of_type) = (text("description"), text("$comment"));
    let default = schema.remove("default").filter(|default| !default.is_null());
    let default = default.map(|default| format!("Default: `{default}`."));
    let words = [of_field, of_type, default].map(Option::unwrap_or_default).join(" ");
    if !words.trim().is_empty() {
        schema.insert(
            "description".into(),
            words.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        );
    }
}

/// Client generators know no sizes of integer but these two.
fn use_common_formats(schema: &mut Schema) {
    let common = match schema.get("format").and_then(Value::as_str) {
        Some("int16" | "uint16") => "int32",
        Some("uint64") => "int64",
        _ => return,
    };
    schema.insert("format".into(), common.into());
}

/// The members of an object.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub properties: BTreeMap<String, Schema>,
    pub required: BTreeSet<String>,
}

impl Fields {
    pub fn of(object: Schema) -> Self {
        serde_json::from_value(object.into()).expect("it is the schema of a struct")
    }

    pub fn and(mut self, other: Self) -> Self {
        self.properties.extend(other.properties);
        self.required.extend(other.required);
        self
    }

    pub fn into_object(self) -> Schema {
        json_schema!({ "type": "object", "properties": self.properties, "required": self.required })
    }

    pub fn into_closed_object(self) -> Schema {
        json_schema!({ "type": "object", "properties": self.properties, "required": self.required, "additionalProperties": false })
    }
}

/// The schema of a `T`, from that of an `Option<T>`.
pub fn without_null(mut schema: Schema) -> Schema {
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = schema.remove("anyOf") {
        schema.insert("$ref".into(), choices[0]["$ref"].clone());
    }
    schema
}
