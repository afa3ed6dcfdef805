//! Templates that render to JSON. Both `{"id": {{ data.id }}}` and `{"text": "Order {{ data.id }}"}` give JSON,
//! whatever the value holds: each value is printed between marks, and placed once the text around it is known.
//!
//! What a `set` block, a `filter` block or a macro captures is plain text to every filter and operator. If it is
//! printed unchanged, and its content is JSON in that place, it stands as if it had been written there.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Output, State, Value, filters};
use serde::de::IgnoredAny;

/// JSON text never holds these unescaped. Between them stands a value's JSON, or `#` and a capture's id.
const VALUE_START: char = '\u{1}';
const VALUE_END: char = '\u{2}';
/// No template can spell this name.
pub(super) const CAPTURED_FILTER: &str = "<captured>";

/// One render's captures, by the address of their text, which every copy of the value shares.
#[derive(Default)]
struct Captures(HashMap<usize, Capture>);

struct Capture {
    text: Arc<str>,
    marked: String,
}

pub(super) fn add_filters(environment: &mut Environment) {
    environment.add_filter(CAPTURED_FILTER, |state: &mut State, value: &Value| {
        let is_marked = value.is_safe() && matches!(state.auto_escape(), AutoEscape::Json);
        match value.as_str().filter(|_| is_marked) {
            Some(marked) => captures(state).add(marked),
            None => value.clone(),
        }
    });
    // These are how people tidy a macro that writes JSON, so its result must stay JSON.
    for (name, filter) in [
        ("trim", Value::from_function(filters::trim)),
        ("indent", Value::from_function(filters::indent)),
        ("safe", Value::from_function(filters::safe)),
    ] {
        environment.add_filter(name, move |state: &mut State, arguments: Rest<ValueOrKwargs>| {
            let mut arguments = arguments.into_values();
            let captures = captures(state);
            let Some((_, capture)) = captures.find(&arguments[0]) else {
                return filter.call(state, &arguments);
            };
            if name == "safe" {
                return Ok(arguments.swap_remove(0));
            } else if !captures.is_structure(capture) {
                return filter.call(state, &arguments);
            }
            arguments[0] = capture.marked.as_str().into();
            let marked = filter.call(state, &arguments)?.to_string();
            Ok(self::captures(state).add(&marked))
        });
    }
}

pub(super) fn print(output: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    if let Some((id, _)) = state.get_extension::<Captures>().and_then(|all| all.find(value)) {
        return Ok(write!(output, "{VALUE_START}#{id}{VALUE_END}")?);
    }
    let json = serde_json::to_string(value)
        .map_err(|error| Error::new(ErrorKind::BadSerialization, error.to_string()))?;
    Ok(write!(output, "{VALUE_START}{json}{VALUE_END}")?)
}

/// Turns a template's whole output into JSON.
pub(super) fn finish(marked: &str, state: &State) -> serde_json::Result<String> {
    let json = state.get_extension().unwrap_or(&Captures::default()).place(marked, false);
    serde_json::from_str::<IgnoredAny>(&json).map(|_| json)
}

fn captures<'a>(state: &'a mut State) -> &'a mut Captures {
    state.get_or_insert_extension_with(Captures::default)
}

impl Captures {
    fn add(&mut self, marked: &str) -> Value {
        let mut text = String::new();
        for (own, value) in pieces(marked) {
            text += own;
            match (self.named_by(value), serde_json::from_str::<Option<String>>(value)) {
                (Some(capture), _) => text += &capture.text,
                (None, Ok(string)) => text += &string.unwrap_or_default(),
                (None, Err(_)) => text += value,
            }
        }
        let text = Arc::<str>::from(text);
        self.0.insert(text.as_ptr().addr(), Capture { text: text.clone(), marked: marked.into() });
        text.into()
    }

    fn find(&self, value: &Value) -> Option<(usize, &Capture)> {
        let text = value.as_str()?;
        let id = text.as_ptr().addr();
        self.0.get(&id).filter(|capture| capture.text.len() == text.len()).map(|found| (id, found))
    }

    fn named_by(&self, value: &str) -> Option<&Capture> {
        self.0.get(&value.strip_prefix('#')?.parse().ok()?)
    }

    /// Whether it is JSON, and more than text that begins with a string.
    fn is_structure(&self, capture: &Capture) -> bool {
        let json = self.place(&capture.marked, false);
        let begins_with_value = capture.marked.trim_start().starts_with(VALUE_START);
        may_follow("", &json) && !(begins_with_value && json.trim_start().starts_with('"'))
    }

    /// Leaves each marked value as JSON or, where the template put it inside a string, as part of that string.
    fn place(&self, marked: &str, mut in_string: bool) -> String {
        let (mut json, mut escaping) = (String::with_capacity(marked.len()), false);
        for (own, value) in pieces(marked) {
            for character in own.chars() {
                in_string ^= character == '"' && !escaping;
                escaping = character == '\\' && !escaping;
            }
            json += own;
            let Some(capture) = self.named_by(value) else {
                place_value(&mut json, value, in_string);
                continue;
            };
            let as_written = self.place(&capture.marked, in_string);
            let fits = match in_string {
                true => is_json(&format!("\"{as_written}\"")),
                false => may_follow(&json, &as_written),
            };
            if fits {
                json += &as_written;
            } else {
                place_value(&mut json, &serde_json::json!(*capture.text).to_string(), in_string);
            }
        }
        json
    }
}

/// The template's own text, and the value that follows it, in turn.
fn pieces(marked: &str) -> impl Iterator<Item = (&str, &str)> {
    marked.split(VALUE_END).map(|piece| piece.split_once(VALUE_START).unwrap_or((piece, "")))
}

fn place_value(json: &mut String, value: &str, in_string: bool) {
    match value.strip_prefix('"').and_then(|value| value.strip_suffix('"')) {
        _ if !in_string => *json += value,
        Some(string) => *json += string,
        None if value == "null" => {}
        None => *json += &value.replace('\\', "\\\\").replace('"', "\\\""),
    }
}

/// Whether `fragment` is a value after a name or, elsewhere, some items of an array or members of an object.
fn may_follow(before: &str, fragment: &str) -> bool {
    let fragment = fragment.trim().trim_matches(',');
    if before.trim_end().ends_with(':') {
        is_json(&format!("{{\"\":{fragment}}}"))
    } else {
        is_json(&format!("[{fragment}]")) || is_json(&format!("{{{fragment}}}"))
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
