//! The schemas that the types derive, put in the plain form that client generators read best.

use std::collections::BTreeSet;

use outboxd_shared::Problem;
use outboxd_shared::page::PageRequest;
use serde_json::{Value, json};

use super::{destinations, members, parse, reference, with};
use crate::route::{Describe, Route, describe};

/// By name.
pub struct Schemas(Value);

impl Schemas {
    pub fn of(routes: &[Route]) -> Self {
        let requests = routes.iter().flat_map(|route| [route.body, route.query]).flatten();
        let requests = derive(requests.chain([describe::<PageRequest> as Describe]));
        let answers = routes.iter().filter_map(|route| route.answer);
        let mut derived =
            with(&requests, &derive(answers.chain([describe::<Problem> as Describe])));
        for (name, rules) in members(&parse(include_str!("text/rules.json"))) {
            assert!(derived[name].is_object(), "there is no type {name}");
            derived[name] = with(&derived[name], rules);
        }

        let mut schemas = json!({});
        for (name, schema) in members(&derived) {
            schemas[name] = simplified(schema, &derived);
            // An answer leaves out nothing that can be null.
            if requests[name].is_null() {
                require(&mut schemas[name], |_, property| nullable(property) == *property);
            }
        }
        // A bulk change needs the state that a list may leave out.
        let filter = &mut schemas["DeliveryFilter"];
        filter["properties"]["state"] = without_null(&filter["properties"]["state"]);
        require(filter, |name, _| name == "state");
        destinations::split_by_kind(&mut schemas);
        Self(schemas)
    }

    pub fn get(&self, describe: Describe) -> &Value {
        &self.0[name_of(describe)]
    }

    /// Adds the schemas that `document` refers to, and those that they refer to.
    pub fn add_those_used(&self, document: &mut Value) {
        let mut unread = vec![document.to_string()];
        while let Some(text) = unread.pop() {
            for rest in text.split("#/components/schemas/").skip(1) {
                let name = rest.split('"').next().unwrap_or_default();
                let published = &mut document["components"]["schemas"][name];
                if published.is_null() {
                    *published = self.0[name].clone();
                    unread.push(published.to_string());
                }
            }
        }
    }
}

pub fn name_of(describe: Describe) -> String {
    describe(&mut Vec::new())
}

pub fn named(name: &str) -> Value {
    reference("schemas", name)
}

fn derive(types: impl Iterator<Item = Describe>) -> Value {
    let mut found = Vec::new();
    for describe in types {
        describe(&mut found);
    }
    found.into_iter().map(|(name, schema)| (name, json!(schema))).collect()
}

/// Writes scalars in place and flattened structs as one object. Objects and enums keep their names.
fn simplified(schema: &Value, derived: &Value) -> Value {
    let mut schema: Value = match schema {
        Value::Object(all) => {
            all.iter().map(|(name, value)| (name, simplified(value, derived))).collect()
        }
        Value::Array(all) => return all.iter().map(|item| simplified(item, derived)).collect(),
        scalar => return scalar.clone(),
    };
    if let Some(default) = schema.as_object_mut().and_then(|all| all.remove("default")) {
        mention_default(&mut schema, &default);
    }
    // Generators read an object with no stated members as one that must be empty.
    let is_object = schema["type"] == "object" || schema["type"][0] == "object";
    if is_object && schema["properties"].is_null() && schema["additionalProperties"].is_null() {
        schema["additionalProperties"] = true.into();
    }
    let target = target(&schema, derived).filter(|target| {
        target["type"].is_string() && target["properties"].is_null() && target["enum"].is_null()
    });
    let (keyword, replacement) = if let Some(target) = target {
        ("$ref", simplified(target, derived))
    } else if let Some(parts) = schema["allOf"].as_array() {
        let parts = parts.iter().map(|part| expanded(part, derived));
        ("allOf", parts.fold(json!({ "type": "object" }), |all, part| joined(&all, &part)))
    } else if let Some(inner) = alternative_to_null(&schema) {
        ("oneOf", nullable(inner))
    } else {
        return schema;
    };
    schema.as_object_mut().expect("it has a keyword").remove(keyword);
    let mut merged = with(&schema, &replacement);
    let descriptions = [&schema, &replacement].map(|part| part["description"].as_str());
    if let [Some(of_field), Some(of_type)] = descriptions {
        merged["description"] = format!("{of_field} {of_type}").into();
    }
    merged
}

/// In words, because generators make a field that has a `default` a required one.
pub fn mention_default(schema: &mut Value, default: &Value) {
    let description = schema["description"].as_str().unwrap_or_default();
    schema["description"] = format!("{description} Default: `{default}`.").trim().into();
}

fn target<'a>(schema: &Value, derived: &'a Value) -> Option<&'a Value> {
    derived.get(schema["$ref"].as_str()?.rsplit('/').next()?)
}

fn expanded(schema: &Value, derived: &Value) -> Value {
    target(schema, derived).map_or_else(|| schema.clone(), |target| simplified(target, derived))
}

/// `object`, with the properties of `other` too.
pub fn joined(object: &Value, other: &Value) -> Value {
    let properties = with(&object["properties"], &other["properties"]);
    let mut joined = with(object, &json!({ "properties": properties }));
    require(&mut joined, |name, _| requires(other, name));
    joined
}

pub fn requires(object: &Value, name: &str) -> bool {
    object["required"].as_array().is_some_and(|required| required.contains(&name.into()))
}

pub fn require(object: &mut Value, also: impl Fn(&str, &Value) -> bool) {
    let required: BTreeSet<_> = members(&object["properties"])
        .filter(|(name, property)| requires(object, name) || also(name, property))
        .map(|(name, _)| name.clone())
        .collect();
    if !required.is_empty() {
        object["required"] = json!(required);
    }
}

fn alternative_to_null(schema: &Value) -> Option<&Value> {
    match &schema["oneOf"].as_array()?[..] {
        [null, other] | [other, null] if null["type"] == "null" => Some(other),
        _ => None,
    }
}

pub fn nullable(schema: &Value) -> Value {
    match &schema["type"] {
        Value::String(one) => with(schema, &json!({ "type": [one, "null"] })),
        _ if schema["$ref"].is_string() => json!({ "oneOf": [{ "type": "null" }, schema] }),
        _ => schema.clone(),
    }
}

pub fn without_null(schema: &Value) -> Value {
    match (&schema["type"], alternative_to_null(schema)) {
        (Value::Array(types), _) => with(schema, &json!({ "type": types[0] })),
        (_, alternative) => alternative.unwrap_or(schema).clone(),
    }
}
