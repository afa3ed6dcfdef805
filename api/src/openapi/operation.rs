//! What a route takes, and what it gives when it succeeds.

use actix_web::http::StatusCode;
use outboxd_shared::page::PageRequest;
use serde_json::{Value, json};

use super::schemas::{Schemas, name_of, named, without_null};
use super::{members, reference, with};
use crate::route::{Describe, KeyUse, Route};

/// `text` is the route's entry in `operations.json`. `examples` has one for each type, and `text.response`
/// says how this route's answer differs from that.
pub fn describe(route: &Route, text: &Value, examples: &Value, schemas: &Schemas) -> Value {
    let tag = route.path.split('/').nth(2).expect("a path names what it is about");
    let mut operation = json!({
        "operationId": text["id"],
        "tags": [tag],
        "summary": route.summary,
        "description": description(route, text),
        "parameters": parameters(route, tag, schemas),
    });
    if route.takes_order_token {
        operation["security"] = json!([{ "apiKey": [] }, { "orderToken": [] }]);
    }
    if let Some(body) = route.body {
        let mut content = json!({ "schema": named(&name_of(body)) });
        match text.get("requests") {
            Some(several) => content["examples"] = several.clone(),
            None => content["example"] = text["request"].clone(),
        }
        operation["requestBody"] = json!({
            "description": format!("At most {} KiB.", route.body_limit / 1024),
            // No body reads as `{}`.
            "required": (["required", "oneOf"].iter().any(|rule| !schemas.get(body)[rule].is_null())),
            "content": { "application/json": content },
        });
    }
    for &status in route.statuses {
        operation["responses"][status.to_string()] = success(route, status, text, examples);
    }
    operation
}

fn description(route: &Route, text: &Value) -> String {
    let prose = text["description"].as_str().unwrap_or_default();
    let token = if route.takes_order_token { ", or this order's token" } else { "" };
    format!("{prose}\n\n**Role:** {}{token}.", route.role_names()).trim().to_owned()
}

fn parameters(route: &Route, tag: &str, schemas: &Schemas) -> Vec<Value> {
    let shared = [
        route.path.contains('{').then(|| format!("{tag}.id")),
        (route.key_use == KeyUse::Required).then(|| "Idempotency-Key".into()),
        (route.key_use == KeyUse::Honoured).then(|| "Idempotency-Key.optional".into()),
    ];
    let mut parameters: Vec<_> =
        shared.iter().flatten().map(|name| reference("parameters", name)).collect();
    let page = route.is_list.then_some(crate::route::describe::<PageRequest> as Describe);
    for query in route.query.into_iter().chain(page) {
        for (name, schema) in members(&schemas.get(query)["properties"]) {
            let mut schema = without_null(schema);
            let description = schema.as_object_mut().and_then(|all| all.remove("description"));
            let mut parameter = json!({ "name": name, "in": "query", "schema": schema });
            if let Some(description) = description {
                parameter["description"] = description;
            }
            parameters.push(parameter);
        }
    }
    parameters
}

fn success(route: &Route, status: u16, text: &Value, examples: &Value) -> Value {
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    let mut response =
        json!({ "description": reason, "headers": headers(route.key_use != KeyUse::Ignored) });
    if let Some(answer) = route.answer {
        let name = name_of(answer);
        let base = text["like"].as_str().unwrap_or(&name);
        let (mut schema, mut example) = (named(&name), with(&examples[base], &text["response"]));
        if route.is_list {
            schema = page_of(&name);
            example = json!({ "data": [example], "next_cursor": null });
        }
        response["content"]["application/json"] = json!({ "schema": schema, "example": example });
    }
    response
}

pub fn headers(may_be_replayed: bool) -> Value {
    let names =
        ["X-Request-Id"].into_iter().chain(may_be_replayed.then_some("Idempotent-Replayed"));
    names.map(|name| (name, reference("headers", name))).collect()
}

fn page_of(name: &str) -> Value {
    json!({
        "title": format!("{name}Page"),
        "type": "object",
        "required": ["data", "next_cursor"],
        "properties": {
            "data": { "type": "array", "items": named(name) },
            "next_cursor": { "type": ["string", "null"], "description": "Null on the last page." },
        },
    })
}
