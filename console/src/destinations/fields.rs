//! A destination's settings as the fields of a form. Values are only converted here, and checked
//! where the API checks them.

use outboxd_shared::Problem;
use outboxd_shared::destinations::Kind;
use serde_json::{Map, Value};

use crate::format::plain;
use crate::web::Pairs;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Line,
    Number,
    Words,
    Numbers,
    Template,
    Headers,
    Method,
    /// Yes or no, and only when the destination is made.
    Fixed,
}

pub struct Field {
    /// Its path in the destination's JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub shape: Shape,
    pub hint: &'static str,
}

pub struct Section {
    pub title: &'static str,
    pub fields: &'static [Field],
}

macro_rules! section {
    ($title:literal: $($name:literal $label:literal $shape:ident $hint:literal,)*) => {
        Section {
            title: $title,
            fields: &[$(Field { name: $name, label: $label, shape: Shape::$shape, hint: $hint }),*],
        }
    };
}

const EVENTS: Section = section!("General":
    "name" "Name" Line "",
    "event_types" "Event types" Words "Such as order.*, invoice.paid. Empty means all but outboxd.*.",
    "ordered" "Ordered" Fixed "Events of one key go one at a time. This cannot be changed later.",
);

const WEBHOOK: Section = section!("Request":
    "url" "URL" Line "Secret parts show as ***. To change such a URL, type all of it.",
    "method" "Method" Method "",
    "headers" "Headers" Headers "One Name: value on each line. A value left as *** stays as it is.",
    "body" "Body template" Template "JSON to send in place of the standard envelope.",
    "success_statuses" "Success statuses" Numbers "Empty means any 2xx.",
);

const EMAIL: Section = section!("Message":
    "from" "From" Line "Such as Shop <shop@example.com>.",
    "to" "To" Line "A template, such as {{ data.customer.email }}.",
    "subject" "Subject" Line "A template, such as Order {{ data.id }}.",
    "text" "Text" Template "Text, HTML or both are required.",
    "html" "HTML" Template "",
);

const SENDING: Section = section!("Pace and retries":
    "timeout_ms" "Timeout (ms)" Number "For one attempt.",
    "max_in_flight" "In flight" Number "For each worker. Empty means the default.",
    "rate_per_second" "Rate (per second)" Number "Across all workers. Empty means no limit.",
    "retry.max_attempts" "Attempts" Number "Then a delivery is failed.",
    "retry.first_delay_ms" "First delay (ms)" Number "Each delay is three times the last.",
    "retry.max_delay_ms" "Longest delay (ms)" Number "",
    "breaker_threshold" "Breaker threshold" Number "Failures in a row. Empty turns it off.",
);

pub fn sections(kind: Kind) -> [&'static Section; 3] {
    let channel = match kind {
        Kind::Webhook => &WEBHOOK,
        Kind::Email => &EMAIL,
    };
    [&EVENTS, channel, &SENDING]
}

fn fields(kind: Kind) -> impl Iterator<Item = &'static Field> {
    sections(kind).into_iter().flat_map(|section| section.fields)
}

pub fn to_form(kind: Kind, settings: &Value) -> Pairs {
    let text_of = |field: &Field| match field.name.split('.').fold(settings, |at, step| &at[step]) {
        Value::Object(headers) => {
            headers.iter().map(|(name, value)| format!("{name}: {}\n", plain(value))).collect()
        }
        value => plain(value),
    };
    Pairs(fields(kind).map(|field| (field.name.to_owned(), text_of(field))).collect())
}

/// A whole destination when `current` is null. Otherwise a patch of it, in which null restores a default.
pub fn from_form(kind: Kind, form: &Pairs, current: &Value) -> Result<Map<String, Value>, Problem> {
    let is_new = current.is_null();
    let mut settings = Value::from_iter([("kind", kind.as_str())]);
    for field in fields(kind).filter(|field| is_new || field.shape != Shape::Fixed) {
        let value = field.read(form.get(field.name), &current[field.name])?;
        match field.name.split_once('.') {
            Some(_) if is_new && value.is_null() => {}
            Some((group, member)) => settings[group][member] = value,
            None => settings[field.name] = value,
        }
    }
    Ok(settings.as_object().cloned().unwrap_or_default())
}

impl Field {
    fn read(&self, text: &str, current: &Value) -> Result<Value, Problem> {
        // What is not a number is passed on as text, for the check to refuse by name.
        let number = |text: &str| text.parse().map_or_else(|_| text.into(), Value::Number);
        let words = || text.split([',', ' ']).filter(|word| !word.is_empty());
        Ok(match self.shape {
            Shape::Headers => headers(text, current)?,
            Shape::Fixed => (text == "true").into(),
            Shape::Line => text.trim().into(),
            _ if text.trim().is_empty() => Value::Null,
            Shape::Method => text.into(),
            Shape::Number => number(text.trim()),
            Shape::Words => words().collect(),
            Shape::Numbers => words().map(number).collect(),
            // Browsers send every line break as CR LF.
            Shape::Template => text.replace("\r\n", "\n").into(),
        })
    }

    /// Whether a refusal of this path, such as `event_types[2]`, is about this field.
    pub fn covers(&self, path: &str) -> bool {
        path.strip_prefix(self.name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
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
