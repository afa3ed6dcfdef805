//! The API description, written out from the routes and from the types that they take and give.

mod headers;
mod kinds;
mod operation;
mod refusals;
mod schemas;
mod webhooks;

use std::collections::BTreeMap;

use actix_web::web::{self, ServiceConfig};
use outboxd_outbox::destinations::Kinds;
use serde_json::{Map, Value, json};
use utoipa_swagger_ui::{Config, SwaggerUi};

use self::refusals::Refusals;
use self::schemas::Schemas;
use crate::{health, routes};

pub fn serve(config: &mut ServiceConfig, kinds: &Kinds) {
    // Left to itself, the page sends the description's address to a public validator.
    let page = Config::new(["/openapi.json"])
        .validator_url("none")
        .use_base_layout()
        .default_models_expand_depth(0);
    config.service(web::redirect("/docs", "/docs/"));
    config.service(
        SwaggerUi::new("/docs/{_:.*}")
            .external_url_unchecked("/openapi.json", document(kinds))
            .config(page),
    );
}

fn document(kinds: &Kinds) -> Value {
    let topics = routes::all(kinds);
    let (mut schemas, mut refusals) = (Schemas::new(), Refusals::default());
    let mut paths: BTreeMap<&str, Map<String, Value>> = BTreeMap::new();
    for topic in &topics {
        for route in &topic.routes {
            let operation = operation::describe(topic, route, &mut schemas, &mut refusals);
            paths
                .entry(route.path)
                .or_default()
                .insert(route.method.as_str().to_lowercase(), operation);
        }
    }
    let paths = paths.into_iter().map(|(path, methods)| (path, methods.into()));
    let tags = topics.iter().map(|topic| (topic.name, topic.about));
    let tags = tags.chain([("health", "For load balancers and supervisors.")]);
    let webhooks = webhooks::describe(topics.iter().flat_map(|topic| &topic.events), &mut schemas);
    let responses = refusals.describe(&mut schemas);
    kinds::describe(kinds, &mut schemas);

    let bearer = |about: &str| json!({ "type": "http", "scheme": "bearer", "description": about });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "outboxd",
            "version": env!("CARGO_PKG_VERSION"),
            "description": include_str!("introduction.md"),
            "license": { "name": "MIT", "identifier": "MIT" },
        },
        "servers": [{ "url": "/" }],
        "security": [{ "apiKey": [] }],
        "tags": tags.map(|(name, about)| json!({ "name": name, "description": about })).collect::<Value>(),
        "paths": paths.chain(health::description()).collect::<Value>(),
        "webhooks": webhooks,
        "components": {
            "securitySchemes": {
                "apiKey": bearer("From `outboxd keys create`. Each operation names the roles that may call it."),
                "orderToken": bearer("The `token` in the answer that placed the order."),
            },
            "parameters": headers::of_requests().into_iter().chain(webhooks::headers()).collect::<Value>(),
            "headers": headers::of_responses(),
            "responses": responses,
            "schemas": schemas.into_named(),
        },
    })
}

fn reference(section: &str, name: &str) -> Value {
    json!({ "$ref": format!("#/components/{section}/{name}") })
}
