//! What outboxd sends to a webhook destination that has no `body` template.

use serde_json::{Value, json};

use super::schemas::{joined, named};
use super::{members, parse, with};

pub fn describe(examples: &Value) -> Value {
    let text = parse(include_str!("text/webhooks.json"));
    let webhook = |event_type: &str, event: &Value| {
        let (mut schema, mut example) = (text["envelope"].clone(), text["example"].clone());
        schema["title"] = event["id"].clone();
        if let Some(name) = event["schema"].as_str() {
            let properties = json!({
                "type": { "type": "string", "enum": [event_type] },
                "key": { "type": "string", "format": "uuid", "description": "The id of what the event is about." },
                "data": named(name),
            });
            schema = joined(&schema, &json!({ "properties": properties }));
            let data = with(&examples[name], &event["data"]);
            let key = data.get("destination_id").unwrap_or(&data["id"]);
            example = with(&example, &json!({ "type": event_type, "key": key, "data": data }));
        }
        let content = json!({ "application/json": { "schema": schema, "example": example } });
        let own = json!({
            "operationId": format!("on{}", event["id"].as_str().unwrap_or_default()),
            "summary": event["summary"],
            "requestBody": { "required": true, "content": content },
        });
        json!({ "post": with(&text["operation"], &own) })
    };
    members(&text["events"]).map(|(name, event)| (name, webhook(name, event))).collect()
}
