//! What a route takes, and what it gives when it succeeds.

use actix_web::http::StatusCode;
use outboxd_access::Role;
use serde_json::{Value, json};

use super::headers;
use super::reference;
use super::refusals::Refusals;
use super::schemas::{Fields, Schemas, put_in_words, without_null};
use crate::call::KeyUse;
use crate::route::{Route, SchemaOf};
use crate::topic::Topic;

pub fn describe(
    topic: &Topic,
    route: &Route,
    schemas: &mut Schemas,
    refusals: &mut Refusals,
) -> Value {
    let about = &route.about;
    let (token, security) = match route.takes_order_token {
        true => (", or this order's token", json!([{ "apiKey": [] }, { "orderToken": [] }])),
        false => ("", Value::Null),
    };
    let details =
        format!("{}\n\n**Role:** {}{token}.", about.details, Role::either(route.right.roles()));
    let mut responses: Vec<_> = route
        .statuses
        .iter()
        .map(|&status| (status.to_string(), success(route, status, schemas)))
        .collect();
    responses.extend(refusals.of(route));
    present(json!({
        "operationId": about.id,
        "tags": [topic.name],
        "summary": about.summary,
        "description": details.trim(),
        "security": security,
        "parameters": parameters(topic, route, schemas),
        "requestBody": about.body.map(|body| request_body(route, body, schemas)),
        "responses": Value::from_iter(responses),
    }))
}

/// An object less its null members, which OpenAPI does not allow.
fn present(object: Value) -> Value {
    let members = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    members.map(|(name, value)| (name, value.clone())).collect()
}

fn parameters(topic: &Topic, route: &Route, schemas: &mut Schemas) -> Vec<Value> {
    let in_path = route.path.split(['{', '}']).nth(1).zip(topic.parameter.as_ref()).map(|(name, it)| {
        json!({ "name": name, "in": "path", "required": true, "description": it.about, "schema": it.schema, "example": it.example })
    });
    let key = match route.key_use {
        KeyUse::Required => Some(reference("parameters", "Idempotency-Key")),
        KeyUse::Honoured => Some(reference("parameters", "Idempotency-Key.optional")),
        KeyUse::Ignored => None,
    };
    let fields =
        route.queries.iter().flat_map(|query| Fields::of(query(&mut schemas.requests)).properties);
    let in_query = fields.map(|(name, schema)| {
        let mut schema = without_null(schema);
        put_in_words(&mut schema);
        present(json!({ "name": name, "in": "query", "description": schema.remove("description"), "schema": schema }))
    });
    in_path.into_iter().chain(key).chain(in_query).collect()
}

fn request_body(route: &Route, body: SchemaOf, schemas: &mut Schemas) -> Value {
    let schema = body(&mut schemas.requests);
    let examples =
        route.about.body_examples.iter().map(|(title, value)| (*title, json!({ "value": value })));
    json!({
        "description": format!("At most {} KiB.", route.body_limit / 1024),
        "required": schemas.requires_a_field(&schema),
        "content": { "application/json": { "schema": schema, "examples": examples.collect::<Value>() } },
    })
}

fn success(route: &Route, status: u16, schemas: &mut Schemas) -> Value {
    let content = route.about.answer_example.as_ref().map(|example| {
        json!({ "application/json": { "schema": (route.answer)(&mut schemas.answers), "example": example } })
    });
    present(json!({
        "description": StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()),
        "headers": headers::of_response(route.key_use != KeyUse::Ignored, false),
        "content": content,
    }))
}
