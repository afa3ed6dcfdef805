//! The API description, made from the table of routes.

use std::collections::BTreeMap;

use actix_web::web::{self, ServiceConfig};
use outboxd_shared::page::PageRequest;
use outboxd_shared::{Code, Problem};
use serde_json::{Value, json};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::route::{Describe, KeyUse, Route, describe};
use crate::routes;

pub fn serve(config: &mut ServiceConfig) {
    let page = Config::new(["/openapi.json"]).validator_url("none");
    config.service(web::redirect("/docs", "/docs/"));
    config.service(
        SwaggerUi::new("/docs/{_:.*}")
            .external_url_unchecked("/openapi.json", document())
            .config(page),
    );
}

#[derive(Default)]
struct Schemas(BTreeMap<String, Value>);

impl Schemas {
    fn add(&mut self, describe: Describe) -> String {
        let mut found = Vec::new();
        let name = describe(&mut found);
        self.0.extend(found.into_iter().map(|(name, schema)| (name, json!(schema))));
        name
    }

    fn reference(&mut self, describe: Describe) -> Value {
        json!({ "$ref": format!("#/components/schemas/{}", self.add(describe)) })
    }

    fn query_parameters(&mut self, describe: Describe) -> Vec<Value> {
        let name = self.add(describe);
        let properties = self.0[&name]["properties"].as_object().cloned().unwrap_or_default();
        properties
            .into_iter()
            .map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema }))
            .collect()
    }
}

fn document() -> Value {
    let (mut schemas, mut paths) = (Schemas::default(), json!({}));
    for route in routes::all() {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(&route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "outboxd", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "key": [] }],
        "paths": paths,
        "components": { "schemas": schemas.0, "securitySchemes": { "key": { "type": "http", "scheme": "bearer" } } },
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let mut parameters = Vec::new();
    if let Some((name, _)) = route.path.split_once('{').and_then(|(_, rest)| rest.split_once('}')) {
        parameters.push(
            json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }),
        );
    }
    if route.key_use != KeyUse::Ignored {
        let schema = json!({ "type": "string", "minLength": 1, "maxLength": 255 });
        parameters.push(json!({ "name": "Idempotency-Key", "in": "header", "required": route.key_use == KeyUse::Required, "schema": schema }));
    }
    for query in
        route.query.into_iter().chain(route.is_list.then_some(describe::<PageRequest> as Describe))
    {
        parameters.extend(schemas.query_parameters(query));
    }

    let mut responses = json!({});
    for status in route.statuses {
        responses[status.to_string()] = json!({ "description": route.summary });
        if let Some(answer) = route.answer {
            let item = schemas.reference(answer);
            let page = json!({ "type": "object", "required": ["data", "next_cursor"], "properties": {
                "data": { "type": "array", "items": item }, "next_cursor": { "type": ["string", "null"] } } });
            responses[status.to_string()]["content"] = json!({ "application/json": { "schema": if route.is_list { page } else { item } } });
        }
    }
    for code in route.refusals.iter().chain(&[
        Code::Unauthorized,
        Code::Forbidden,
        Code::InvalidField,
        Code::Unavailable,
    ]) {
        let content = json!({ "application/problem+json": { "schema": schemas.reference(describe::<Problem>) } });
        responses[code.status().to_string()] =
            json!({ "description": code.title(), "content": content });
    }

    let mut operation = json!({ "summary": route.summary, "description": format!("Role: {}.", route.role_names()), "parameters": parameters, "responses": responses });
    if let Some(body) = route.body {
        operation["requestBody"] =
            json!({ "content": { "application/json": { "schema": schemas.reference(body) } } });
    }
    operation
}
