//! The headers that many routes share.

use serde_json::{Value, json};

use super::reference;

pub fn of_requests() -> [(&'static str, Value); 2] {
    let header = |required: bool, about: &str| {
        let schema =
            json!({ "type": "string", "minLength": 1, "maxLength": 255, "pattern": "^[ -~]+$" });
        json!({ "name": "Idempotency-Key", "in": "header", "required": required, "description": about, "schema": schema })
    };
    let required = "A new random value, such as a UUID, for each new request, and the same one for its retries.";
    let optional = "With it, a repeat of this request gets the first answer and changes nothing.";
    [
        ("Idempotency-Key", header(true, required)),
        ("Idempotency-Key.optional", header(false, optional)),
    ]
}

pub fn of_response(may_be_replayed: bool, may_ask_to_retry: bool) -> Value {
    let all = [
        ("X-Request-Id", true),
        ("Idempotent-Replayed", may_be_replayed),
        ("Retry-After", may_ask_to_retry),
    ];
    all.into_iter()
        .filter(|(_, may)| *may)
        .map(|(name, _)| (name, reference("headers", name)))
        .collect()
}

pub fn of_responses() -> Value {
    json!({
        "X-Request-Id": {
            "description": "Names this request in the log. Send your own, of up to 64 letters, digits, `-`, `_` or `.`, to have it used.",
            "required": true,
            "schema": { "type": "string" },
        },
        "Idempotent-Replayed": {
            "description": "Present when this is the stored answer to an earlier request.",
            "schema": { "type": "string", "enum": ["true"] },
        },
        "Retry-After": {
            "description": "Seconds to wait before sending the same request again.",
            "schema": { "type": "integer", "minimum": 0 },
        },
    })
}
