//! The errors that a route can give, by status.

use actix_web::http::Method;
use outboxd_shared::Code::{self, *};
use serde_json::{Value, json};

use super::operation::headers;
use super::schemas::named;
use super::{parse, reference, with};
use crate::route::{KeyUse, Route};

/// Routes that give the same codes under a status share one entry of `components`.
pub fn add(route: &Route, responses: &mut Value, components: &mut Value) {
    let details = parse(include_str!("text/problems.json"));
    for group in codes(route).chunk_by(|one, next| one.status() == next.status()) {
        let name = group.iter().map(word).collect::<Vec<_>>().join(".");
        responses[group[0].status().to_string()] = reference("responses", &name);
        components["responses"][name] = response(group, &details);
    }
}

fn codes(route: &Route) -> Vec<Code> {
    let by_shape: [(bool, &[Code]); 6] = [
        (true, route.refusals),
        (true, &[Unauthorized, Forbidden, InvalidField, Internal, Unavailable]),
        (route.path.contains('{') && route.method != Method::PUT, &[NotFound]),
        (route.reads_body(), &[MalformedJson, RequestTimeout, BodyTooLarge, Overloaded]),
        (route.key_use == KeyUse::Required, &[IdempotencyKeyMissing]),
        (
            route.key_use != KeyUse::Ignored,
            &[IdempotencyKeyMalformed, RequestInFlight, IdempotencyKeyReused],
        ),
    ];
    let applying = by_shape.into_iter().filter(|(applies, _)| *applies);
    let mut codes: Vec<_> = applying.flat_map(|(_, codes)| codes).copied().collect();
    codes.sort_by_key(|code| code.status());
    codes
}

fn word(code: &Code) -> String {
    json!(code).as_str().expect("a code is a word").to_owned()
}

fn response(codes: &[Code], details: &Value) -> Value {
    let status = codes[0].status();
    let mut headers = headers(matches!(status, 404 | 409));
    if matches!(status, 429 | 503) || codes.contains(&RequestInFlight) {
        headers["Retry-After"] = reference("headers", "Retry-After");
    }
    let example =
        |code: &Code| json!({ "value": with(&json!(code.because("")), &details[word(code)]) });
    let examples: Value = codes.iter().map(|code| (word(code), example(code))).collect();
    let lines: Vec<_> =
        codes.iter().map(|code| format!("- `{}`: {}", word(code), code.title())).collect();
    json!({
        "description": lines.join("\n"),
        "headers": headers,
        "content": { "application/problem+json": { "schema": named("Problem"), "examples": examples } },
    })
}
