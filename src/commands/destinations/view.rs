use outboxd_shared::destinations::{Destination, TrialResult};
use serde_json::{Value, json};

use crate::terminal::{self, or_dash};

pub const HEADER: [&str; 5] = ["NAME", "KIND", "HEALTH", "EVENTS", "TO"];

pub fn row(destination: &Destination) -> [String; 5] {
    let (options, channel) =
        (&destination.definition.options, json!(destination.definition.channel));
    let events: Vec<&str> = options.event_types.iter().map(|pattern| &**pattern).collect();
    [
        options.name.to_string(),
        options.kind.to_string(),
        destination.health.to_string(),
        if events.is_empty() { "*".into() } else { events.join(",") },
        or_dash(channel["url"].as_str().or(channel["to"].as_str())),
    ]
}

/// Under the names that `--file` takes.
pub fn detail(destination: &Destination) -> String {
    const FIRST: [&str; 6] = ["name", "id", "kind", "health", "url", "event_types"];
    let mut rows = members(&json!(destination.definition), "");
    rows.push(["id".into(), destination.id.to_string()]);
    rows.push(["health".into(), destination.health.to_string()]);
    rows.push(["updated_at".into(), terminal::time(destination.updated_at)]);
    rows.sort_by_key(|[name, _]| {
        FIRST.iter().position(|first| first == name).unwrap_or(FIRST.len())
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
        ("error", result.error.map(String::from)),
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
