use outboxd_outbox::destinations::{Definition, Destination, Kinds, TrialResult};
use serde_json::{Value, json};

use crate::terminal::{self, or_dash};

pub const HEADER: [&str; 5] = ["NAME", "KIND", "HEALTH", "EVENTS", "TO"];

/// The name of the setting that says where its messages go.
fn address(kinds: &Kinds, destination: &Destination) -> &'static str {
    kinds.of(&destination.definition.options.kind).map_or("", |kind| kind.profile().address)
}

pub fn row(kinds: &Kinds, destination: &Destination) -> [String; 5] {
    let Definition { options, settings } = &destination.definition;
    [
        options.name.to_string(),
        options.kind.to_string(),
        destination.health.to_string(),
        options.event_types.join(","),
        or_dash(settings.text(address(kinds, destination))),
    ]
}

/// Under the names that `--file` takes.
pub fn detail(kinds: &Kinds, destination: &Destination) -> String {
    let first = ["name", "id", "kind", "health", address(kinds, destination), "event_types"];
    let mut rows = members(&json!(destination.definition), "");
    rows.push(["id".into(), destination.id.to_string()]);
    rows.push(["health".into(), destination.health.to_string()]);
    rows.push(["updated_at".into(), terminal::time(destination.updated_at)]);
    rows.sort_by_key(|[name, _]| {
        first.iter().position(|first| first == name).unwrap_or(first.len())
    });
    terminal::columns(rows) + &secret(destination)
}

pub fn secret(destination: &Destination) -> String {
    let line = |secret| format!("\n\nSigning secret (shown once): {secret}");
    destination.secret.as_ref().map(line).unwrap_or_default()
}

pub fn trial(result: &TrialResult) -> String {
    let sample = result.rendered.iter().flat_map(|rendered| members(rendered, ""));
    let outcome = [
        ("status", result.status.map(|status| status.to_string())),
        ("error", result.error.clone()),
        ("response", result.response.clone()),
        ("took", result.duration_ms.map(|duration| format!("{duration} ms"))),
    ];
    let outcome = outcome.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
    let verdict = match (result.success, result.duration_ms) {
        (true, None) => return terminal::columns(sample),
        (true, Some(_)) => "The sample was accepted.",
        (false, _) => "The sample was not accepted.",
    };
    format!("{verdict}\n{}", terminal::columns(outcome))
}

fn members(object: &Value, prefix: &str) -> Vec<[String; 2]> {
    let rows = |(name, value): (&String, &Value)| match value {
        Value::Object(_) => members(value, &format!("{prefix}{name}.")),
        Value::Null => vec![[format!("{prefix}{name}"), "-".into()]],
        Value::String(text) => vec![[format!("{prefix}{name}"), text.clone()]],
        _ => vec![[format!("{prefix}{name}"), value.to_string()]],
    };
    object.as_object().into_iter().flatten().flat_map(rows).collect()
}
