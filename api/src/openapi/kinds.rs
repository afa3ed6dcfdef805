//! A destination is the common options and one kind's settings in a single object. `allOf` cannot say that
//! and refuse unknown fields, so each kind gets schemas of its own.

use std::collections::BTreeMap;

use outboxd_outbox::destinations::{Destination, Kinds, NewOptions, Options, Retry};
use schemars::{JsonSchema, Schema, json_schema};
use serde_json::{Value, json};

use super::reference;
use super::schemas::{Fields, Schemas, without_null};

pub fn describe(kinds: &Kinds, schemas: &mut Schemas) {
    let given = Fields::of(NewOptions::json_schema(&mut schemas.requests));
    let shown = Fields::of(Destination::json_schema(&mut schemas.answers));
    let (mut of_any_kind, mut titles) = (given.clone(), BTreeMap::new());
    for profile in kinds.iter().map(|kind| kind.profile()) {
        let title = profile.name[..1].to_uppercase() + &profile.name[1..] + "Destination";
        let tag = Fields::of(json_schema!({
            "properties": { "kind": { "type": "string", "enum": [profile.name] } }, "required": ["kind"],
        }));
        let settings = Fields::of((profile.given_schema)(&mut schemas.requests));
        let new = with_defaults(given.clone(), &Options::defaults(profile)).and(settings.clone());
        schemas.define(format!("New{title}"), new.and(tag.clone()).into_closed_object());
        let stored = Fields::of((profile.stored_schema)(&mut schemas.answers));
        schemas.define(&title, shown.clone().and(stored).and(tag).into_object());
        of_any_kind = of_any_kind.and(settings);
        titles.insert(profile.name, title);
    }
    for prefix in ["New", ""] {
        let of_kind = |title| reference("schemas", &format!("{prefix}{title}"));
        let mapping: Value =
            titles.iter().map(|(kind, title)| (*kind, of_kind(title)["$ref"].take())).collect();
        let union = json_schema!({
            "oneOf": titles.values().map(of_kind).collect::<Value>(),
            "discriminator": { "propertyName": "kind", "mapping": mapping },
        });
        schemas.define(format!("{prefix}Destination"), union);
    }
    schemas
        .define("Kind", json_schema!({ "type": "string", "enum": Vec::from_iter(titles.keys()) }));
    let retry = Fields::of(Retry::json_schema(&mut schemas.requests));
    schemas.define("DestinationPatch", patch(of_any_kind, retry));
}

fn with_defaults(mut options: Fields, defaults: &Options) -> Fields {
    let defaults = json!(defaults);
    for (name, schema) in
        options.properties.iter_mut().filter(|(name, _)| !options.required.contains(*name))
    {
        schema.insert("default".into(), defaults[name].clone());
    }
    options
}

/// Nothing is required, and null removes a member of an object too.
fn patch(fields: Fields, mut retry: Fields) -> Schema {
    retry.properties.values_mut().for_each(allow_null);
    let mut retry = retry.into_closed_object();
    allow_null(&mut retry);
    let properties = fields.properties.into_iter().map(|(name, mut schema)| {
        if let Some(Ok(member)) = schema.get_mut("additionalProperties").map(TryInto::try_into) {
            allow_null(member);
        }
        match &*name {
            "retry" => (name, retry.clone()),
            "kind" => (name, Schema::new_ref("#/components/schemas/Kind".into())),
            "ordered" => (name, without_null(schema)),
            _ => (name, schema),
        }
    });
    Fields { properties: properties.collect(), ..Fields::default() }.into_closed_object()
}

fn allow_null(schema: &mut Schema) {
    if let Some(only @ Value::String(_)) = schema.get_mut("type") {
        *only = json!([only, "null"]);
    }
}
