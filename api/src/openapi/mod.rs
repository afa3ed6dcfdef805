//! The API description. Routes, roles, schemas and error codes come from the code, and prose and examples
//! from the files in `text/`.

mod destinations;
mod operation;
mod refusals;
mod schemas;
mod webhooks;

use actix_web::web::{self, ServiceConfig};
use serde_json::{Value, json};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::routes;
use schemas::Schemas;

pub fn serve(config: &mut ServiceConfig) {
    // Left to itself, the page sends the description's address to a public validator.
    let page = Config::new(["/openapi.json"])
        .validator_url("none")
        .use_base_layout()
        .default_models_expand_depth(0);
    config.service(web::redirect("/docs", "/docs/"));
    config.service(
        SwaggerUi::new("/docs/{_:.*}")
            .external_url_unchecked("/openapi.json", document())
            .config(page),
    );
}

fn document() -> Value {
    let routes = routes::all();
    let schemas = Schemas::of(&routes);
    let operations = parse(include_str!("text/operations.json"));
    let examples = parse(include_str!("text/examples.json"));

    let mut document = parse(include_str!("text/outline.json"));
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    document["info"]["description"] = include_str!("text/introduction.md").into();
    document["webhooks"] = webhooks::describe(&examples);
    for route in &routes {
        let text = &operations[format!("{} {}", route.method, route.path)];
        let mut operation = operation::describe(route, text, &examples, &schemas);
        refusals::add(route, &mut operation["responses"], &mut document["components"]);
        document["paths"][route.path][route.method.as_str().to_lowercase()] = operation;
    }
    schemas.add_those_used(&mut document);
    document
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("the description's files are JSON")
}

fn reference(section: &str, name: &str) -> Value {
    json!({ "$ref": format!("#/components/{section}/{name}") })
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// `object`, with the members of `changes` added or replaced.
fn with(object: &Value, changes: &Value) -> Value {
    members(object).chain(members(changes)).map(|(name, value)| (name, value.clone())).collect()
}
