//! The checks for load balancers and supervisors, which need no key.

use actix_web::HttpResponse;
use actix_web::web::Data;
use outboxd_shared::Db;
use serde_json::{Value, json};

use crate::respond::{Json, refuse};

pub async fn alive() -> HttpResponse {
    Json::from(json!({ "status": "ok" })).respond(200)
}

pub async fn ready(db: Data<Db>) -> HttpResponse {
    match db.ping().await {
        Ok(()) => alive().await,
        Err(error) => refuse(error),
    }
}

/// Their paths, for the API description.
pub fn description() -> [(&'static str, Value); 2] {
    let schema = json!({
        "title": "Healthy", "type": "object", "required": ["status"],
        "properties": { "status": { "type": "string", "enum": ["ok"] } },
    });
    let ok = json!({
        "description": "OK", "content": { "application/json": { "schema": schema, "example": { "status": "ok" } } },
    });
    let check = |id: &str, summary: &str, responses: Value| json!({ "get": { "operationId": id, "tags": ["health"], "summary": summary, "security": [], "responses": responses } });
    let ready = json!({
        "200": ok,
        "500": { "$ref": "#/components/responses/internal" },
        "503": { "$ref": "#/components/responses/unavailable" },
    });
    [
        ("/healthz", check("checkHealth", "Check that the process runs", json!({ "200": ok }))),
        ("/readyz", check("checkReadiness", "Check that the database answers", ready)),
    ]
}
