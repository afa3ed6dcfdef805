//! What outboxd sends to a webhook destination that has no `body` template.

use serde_json::{Value, json};

use super::reference;
use super::schemas::Schemas;
use crate::routes::{EVENT_ID, TIME};
use crate::topic::EventDescription;

#[rustfmt::skip]
const HEADERS: [(&str, &str); 4] = [
    ("webhook-id", "The event's id, the same on every retry and replay."),
    ("webhook-timestamp", "The time of this attempt, in Unix seconds."),
    ("webhook-signature", "`v1,` and the base64 HMAC-SHA256 of `id.timestamp.body`. After a rotation there are several, with spaces between."),
    ("idempotency-key", "The same as `webhook-id`."),
];

pub fn headers() -> [(&'static str, Value); 4] {
    HEADERS.map(|(name, about)| {
        (name, json!({ "name": name, "in": "header", "required": true, "description": about, "schema": { "type": "string" } }))
    })
}

pub fn describe<'a>(
    events: impl Iterator<Item = &'a EventDescription>,
    schemas: &mut Schemas,
) -> Value {
    let own = events.map(|event| {
        let schemas = [
            json!({ "type": "string", "enum": [event.event_type] }),
            json!({ "type": "string", "format": "uuid", "description": "The id of what the event is about." }),
            (event.data)(&mut schemas.answers).into(),
        ];
        let example = (event.event_type, event.example_key, &event.example_data);
        (event.event_type, webhook(event.id, event.summary, schemas, example))
    });
    let custom = webhook(
        "CustomEvent",
        "An event of your own type, from POST /v1/events or outbox.publish",
        [
            json!({ "type": "string" }),
            json!({ "type": ["string", "null"], "description": "Events with the same key arrive in order." }),
            json!({ "description": "As it was published, byte for byte." }),
        ],
        ("invoice.paid", "invoice-42", &json!({ "invoice": 42 })),
    );
    own.chain([("custom", custom)]).collect()
}

/// The schemas and the example are each of the event's type, key and data.
fn webhook(
    id: &str,
    summary: &str,
    [event_type, key, data]: [Value; 3],
    example: (&str, &str, &Value),
) -> Value {
    let schema = json!({
        "title": id,
        "type": "object",
        "required": ["id", "type", "timestamp", "key", "data"],
        "properties": {
            "id": { "type": "string", "format": "uuid" },
            "timestamp": { "type": "string", "format": "date-time", "description": "When the event was published." },
            "type": event_type, "key": key, "data": data,
        },
    });
    let example = json!({ "id": EVENT_ID, "type": example.0, "timestamp": TIME, "key": example.1, "data": example.2 });
    json!({ "post": {
        "operationId": format!("on{id}"),
        "tags": ["webhooks"],
        "summary": summary,
        "description": "Signed as in Standard Webhooks. It may arrive more than once: drop repeats by `webhook-id`.",
        "security": [],
        "parameters": HEADERS.map(|(name, _)| reference("parameters", name)),
        "requestBody": { "required": true, "content": { "application/json": { "schema": schema, "example": example } } },
        "responses": {
            "2XX": { "description": "Delivered." },
            "410": { "description": "Pauses the destination. The delivery waits." },
            "429": { "description": "Slows the destination down. The delivery waits, and keeps its attempts." },
            "default": { "description": "Tried again later, and not before `Retry-After`. Redirects are not followed." },
        },
    }})
}
