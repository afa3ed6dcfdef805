//! A destination's settings as the fields of a form. Values are only converted here, and checked
//! where the API checks them.

use outboxd_outbox::destinations::Profile;
use outboxd_outbox::destinations::form::{Field, Section, Shape};
use outboxd_shared::Problem;
use serde_json::{Map, Value};

use crate::format::plain;
use crate::web::Pairs;

#[rustfmt::skip]
const GENERAL: Section = Section { title: "General", fields: &[
    Shape::Line.field("name", "Name", ""),
    Shape::Words.field("event_types", "Event types", "Such as order.*, invoice.paid. A lone * means all but outboxd.*."),
    Shape::Fixed.field("ordered", "Ordered", "Events of one key go one at a time. This cannot be changed later."),
]};

#[rustfmt::skip]
const SENDING: Section = Section { title: "Pace and retries", fields: &[
    Shape::Number.field("timeout_ms", "Timeout (ms)", "For one attempt."),
    Shape::Number.field("max_in_flight", "In flight", "For each worker. Empty means the default."),
    Shape::Number.field("rate_per_second", "Rate (per second)", "Across all workers. Empty means no limit."),
    Shape::Number.field("retry.max_attempts", "Attempts", "Then a delivery is failed."),
    Shape::Number.field("retry.first_delay_ms", "First delay (ms)", "Each delay is three times the last."),
    Shape::Number.field("retry.max_delay_ms", "Longest delay (ms)", ""),
    Shape::Number.field("breaker_threshold", "Breaker threshold", "Failures in a row. Empty turns it off."),
]};

pub fn sections(kind: &'static Profile) -> [&'static Section; 3] {
    [&GENERAL, &kind.form, &SENDING]
}

pub fn all(kind: &'static Profile) -> impl Iterator<Item = &'static Field> {
    sections(kind).into_iter().flat_map(|section| section.fields)
}

pub fn to_form(kind: &'static Profile, settings: &Value) -> Pairs {
    let text_of = |field: &Field| match field.name.split('.').fold(settings, |at, step| &at[step]) {
        Value::Object(headers) => {
            headers.iter().map(|(name, value)| format!("{name}: {}\n", plain(value))).collect()
        }
        value => plain(value),
    };
    Pairs(all(kind).map(|field| (field.name.to_owned(), text_of(field))).collect())
}

/// A whole destination when `current` is null. Otherwise a patch of these fields, in which null restores
/// a default.
pub fn from_form(
    kind: &'static Profile,
    fields: impl Iterator<Item = &'static Field>,
    form: &Pairs,
    current: &Value,
) -> Result<Map<String, Value>, Problem> {
    let is_new = current.is_null();
    let mut settings = Value::from_iter([("kind", kind.name)]);
    for field in fields {
        let value = read(field, form, &current[field.name])?;
        match field.name.split_once('.') {
            Some(_) if is_new && value.is_null() => {}
            Some((group, member)) => settings[group][member] = value,
            None => settings[field.name] = value,
        }
    }
    Ok(settings.as_object().cloned().unwrap_or_default())
}

fn read(field: &Field, form: &Pairs, current: &Value) -> Result<Value, Problem> {
    let (text, was_sent) =
        (form.get(field.name), form.0.iter().any(|(name, _)| name == field.name));
    // What is not a number is passed on as text, for the check to refuse by name.
    let number = |text: &str| text.parse().map_or_else(|_| text.into(), Value::Number);
    let words = || text.split([',', ' ']).filter(|word| !word.is_empty());
    Ok(match field.shape {
        Shape::Headers => headers(text, current)?,
        Shape::Fixed => (text == "true").into(),
        Shape::Line => text.trim().into(),
        // An emptied list is passed on as one, for the check to refuse: it is no wish for the default.
        Shape::Words if was_sent => words().collect(),
        Shape::Words => Value::Null,
        _ if text.trim().is_empty() => Value::Null,
        Shape::OneOf(_) => text.into(),
        Shape::Number => number(text.trim()),
        Shape::Numbers => words().map(number).collect(),
        // Browsers send every line break as CR LF.
        Shape::Template => text.replace("\r\n", "\n").into(),
    })
}

/// Whether a refusal of this path, such as `event_types[2]`, is about this field.
pub fn covers(field: &Field, path: &str) -> bool {
    path.strip_prefix(field.name)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Current headers that are no longer listed become null, which removes them.
fn headers(text: &str, current: &Value) -> Result<Value, Problem> {
    let current = current.as_object().into_iter().flat_map(Map::keys);
    let mut headers: Map<_, _> = current.map(|name| (name.clone(), Value::Null)).collect();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (name, value) = line
            .split_once(':')
            .ok_or_else(|| Problem::invalid("headers", "each line must be Name: value"))?;
        headers.insert(name.trim().to_owned(), value.trim().into());
    }
    Ok(headers.into())
}
