//! A destination is the common options and one kind's settings in a single object. `allOf` cannot say that
//! and refuse unknown fields, so each kind gets schemas of its own.

use outboxd_shared::destinations::{Kind, Options};
use outboxd_shared::input;
use serde_json::{Value, json};

use super::schemas::{joined, mention_default, named, nullable, require, requires, without_null};
use super::{members, with};

pub fn split_by_kind(schemas: &mut Value) {
    let defaults: Options =
        input::from_value(json!({ "name": "any" })).expect("only the name is required");
    let defaults = json!(defaults);
    let closed = json!({ "type": "object", "additionalProperties": false });
    let (mut new, mut shown) = (one_of_kinds(), one_of_kinds());
    let mut any_kind = joined(&closed, &schemas["Options"]);

    for kind in Kind::ALL {
        let (settings, word) = (schemas[format!("{kind:?}Settings")].clone(), kind.as_str());
        let tag = json!({ "properties": { "kind": { "type": "string", "enum": [word] } } });
        any_kind = joined(&any_kind, &settings);

        let mut request = joined(&joined(&closed, &schemas["Options"]), &settings);
        request["properties"] = optional_may_be_null(&request);
        for (name, default) in members(&defaults) {
            if !default.is_null() && !requires(&request, name) && name != "kind" {
                mention_default(&mut request["properties"][name], default);
            }
        }
        request = joined(&request, &tag);
        require(&mut request, |name, _| name == "kind");
        add_kind(&mut new, word, format!("New{kind:?}Destination"), request, schemas);

        let mut answer = joined(&joined(&schemas["Destination"], &settings), &tag);
        let in_flight = &mut answer["properties"]["max_in_flight"];
        *in_flight = without_null(in_flight);
        require(&mut answer, |name, _| name != "secret");
        add_kind(&mut shown, word, format!("{kind:?}Destination"), answer, schemas);
    }
    schemas["DestinationPatch"] = with(&closed, &patch(&any_kind, &schemas["Retry"]));
    (schemas["NewDestination"], schemas["Destination"]) = (new, shown);
}

fn one_of_kinds() -> Value {
    json!({ "oneOf": [], "discriminator": { "propertyName": "kind" } })
}

fn add_kind(union: &mut Value, kind: &str, name: String, schema: Value, schemas: &mut Value) {
    union["oneOf"].as_array_mut().expect("it is a union").push(named(&name));
    union["discriminator"]["mapping"][kind] = named(&name)["$ref"].take();
    schemas[name] = schema;
}

/// Null stands for the default.
fn optional_may_be_null(object: &Value) -> Value {
    let relaxed = |name, schema: &Value| match requires(object, name) {
        true => schema.clone(),
        false => nullable(schema),
    };
    members(&object["properties"]).map(|(name, schema)| (name, relaxed(name, schema))).collect()
}

fn patch(any_kind: &Value, retry: &Value) -> Value {
    let mut properties = optional_may_be_null(any_kind);
    for fixed in ["kind", "ordered"] {
        properties[fixed] = any_kind["properties"][fixed].clone();
    }
    properties["retry"] =
        nullable(&with(retry, &json!({ "properties": optional_may_be_null(retry) })));
    let header = &mut properties["headers"]["additionalProperties"];
    *header = nullable(header);
    json!({ "properties": properties })
}
