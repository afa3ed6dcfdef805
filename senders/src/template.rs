//! Users' templates, with bounded work and output, and values that stay values.

use std::io;
use std::time::{Duration, Instant};

use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, Output, State, UndefinedBehavior, Value,
};
use outboxd_shared::{checked_text, money};

use crate::envelope::envelope;
use outboxd_outbox::Message;
use outboxd_shared::Problem;

/// About ten milliseconds of work: a hundred instructions for each line of the largest order.
const FUEL: u64 = 200_000;
/// How long one destination may render before it lets other work run.
const TURN: Duration = Duration::from_millis(2);
const MAX_OUTPUT_BYTES: usize = 4 * 1024 * 1024;
/// These mark a value in a JSON template's output. JSON text never holds them unescaped.
const VALUE_START: char = '\u{1}';
const VALUE_END: char = '\u{2}';

checked_text! {
    /// A minijinja template. It sees the event's `id`, `type`, `timestamp`, `key` and `data`.
    Template: 100_000, |text| Ok(text.to_owned())
}

/// The templates of one destination, named for their fields: `html` escapes HTML and `body` is JSON.
pub(crate) struct Templates {
    environment: Environment<'static>,
    /// When the thread's other work last had a chance to run.
    turn: tokio::sync::Mutex<Instant>,
}

impl Templates {
    pub fn compile<'a>(
        sources: impl IntoIterator<Item = (&'static str, Option<&'a str>)>,
    ) -> Result<Self, Problem> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(100);
        environment.set_debug(true);
        environment.set_auto_escape_callback(|name| match name {
            "html" => AutoEscape::Html,
            "body" => AutoEscape::Json,
            _ => AutoEscape::None,
        });
        environment.set_formatter(format_value);
        environment.add_filter("money", |minor_units: i64, currency: &str| {
            money(minor_units, currency)
                .ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "unknown currency"))
        });
        for (field, source) in sources {
            if let Some(source) = source {
                let add = || environment.add_template_owned(field, source.to_string());
                let added = with_stack_for(source, add);
                added.map_err(|error| {
                    Problem::invalid(field, format!("is not a valid template: {error}"))
                })?;
            }
        }
        Ok(Self { environment, turn: Instant::now().into() })
    }

    /// Await this before rendering a message. It lets the thread's other work run every so often, or a
    /// thousand costly messages, claimed together, would stop every other destination.
    pub async fn take_turn(&self) {
        let mut began = self.turn.lock().await;
        if began.elapsed() > TURN {
            tokio::task::yield_now().await;
            *began = Instant::now();
        }
    }

    pub fn context(message: &Message) -> Result<Value, String> {
        serde_json::from_str(&envelope(message))
            .map_err(|error| format!("a template cannot read this event: {error}"))
    }

    pub fn render(&self, field: &str, context: &Value) -> Result<String, String> {
        let mut output = Bounded(Vec::new());
        let template = self.environment.get_template(field).map_err(|error| error.to_string())?;
        template.render_captured_to(context.clone(), &mut output).map_err(|error| {
            match error.kind() {
                ErrorKind::WriteFailure => {
                    format!("{field} renders to more than {MAX_OUTPUT_BYTES} bytes")
                }
                ErrorKind::OutOfFuel => format!("{field} takes too much work to render"),
                _ => match error.range().and_then(|range| template.source().get(range)) {
                    Some(expression) => format!("{error}: {expression}"),
                    None => error.to_string(),
                },
            }
        })?;
        String::from_utf8(output.0).map_err(|error| error.to_string())
    }

    /// Both `{"id": {{ data.id }}}` and `{"text": "Order {{ data.id }}"}` give JSON, whatever the value holds.
    pub fn render_json(&self, field: &str, context: &Value) -> Result<String, String> {
        let json = place_values(&self.render(field, context)?);
        match serde_json::from_str::<serde::de::IgnoredAny>(&json) {
            Ok(_) => Ok(json),
            Err(error) => Err(format!("{field} does not render to JSON: {error}")),
        }
    }
}

/// The compiler recurses as deep as an expression is long, and an overflowing stack would end the process.
/// Pages of this one that are never reached cost no memory.
fn with_stack_for<T: Send>(source: &str, compile: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(16 * 1024 * 1024 + 4096 * source.len());
    std::thread::scope(|scope| {
        let thread = thread.spawn_scoped(scope, compile).expect("a thread can be started");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn format_value(output: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    if matches!(state.auto_escape(), AutoEscape::Json) && !value.is_safe() && !value.is_undefined()
    {
        let json = serde_json::to_string(value)
            .map_err(|error| Error::new(ErrorKind::BadSerialization, error.to_string()))?;
        Ok(write!(output, "{VALUE_START}{json}{VALUE_END}")?)
    } else if value.is_none() {
        // An order without a name must not be greeted as "none".
        Ok(())
    } else {
        minijinja::escape_formatter(output, state, value)
    }
}

/// Leaves each marked value as JSON or, where the template put it inside a string, as part of that string.
fn place_values(marked: &str) -> String {
    let (mut json, mut in_string, mut escaping) =
        (String::with_capacity(marked.len()), false, false);
    for piece in marked.split(VALUE_END) {
        let (text, value) = piece.split_once(VALUE_START).unwrap_or((piece, ""));
        for character in text.chars() {
            in_string ^= character == '"' && !escaping;
            escaping = character == '\\' && !escaping;
        }
        json += text;
        match value.strip_prefix('"').and_then(|value| value.strip_suffix('"')) {
            _ if !in_string => json += value,
            Some(string) => json += string,
            None if value == "null" => {}
            None => json += &value.replace('\\', "\\\\").replace('"', "\\\""),
        }
    }
    json
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(
        field: &'static str,
        source: &str,
        data: serde_json::Value,
    ) -> Result<String, String> {
        let templates = Templates::compile([(field, Some(source))]).unwrap();
        let context = serde_json::from_value(json!({ "data": data })).unwrap();
        if field == "body" {
            templates.render_json(field, &context)
        } else {
            templates.render(field, &context)
        }
    }

    #[test]
    fn a_value_stays_a_value_inside_and_outside_a_json_string() {
        for value in ["\", \"admin\": true, \"x\": \"", "back\\slash\n\u{1}\u{2}", ""] {
            let body = render(
                "body",
                r#"{"bare": {{ data }}, "in\"side": "<{{ data }}>", "n": "{{ [1, "a"] }}"}"#,
                json!(value),
            );
            let expected =
                json!({ "bare": value, "in\"side": format!("<{value}>"), "n": "[1,\"a\"]" });
            assert_eq!(
                serde_json::from_str::<serde_json::Value>(&body.unwrap()).unwrap(),
                expected
            );
        }
    }

    #[test]
    fn a_missing_field_is_named_but_can_be_tested_for() {
        assert!(render("text", "{{ data.nickname }}", json!({})).unwrap_err().contains("nickname"));
        assert!(
            render("body", "[{{ data.nickname }}]", json!({})).unwrap_err().contains("nickname")
        );
        assert_eq!(
            render(
                "text",
                "{% if data.nickname %}x{% endif %}{{ data.name }}!",
                json!({ "name": null })
            )
            .unwrap(),
            "!"
        );
    }

    #[test]
    fn work_and_output_are_bounded() {
        let loops = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
        assert!(render("text", loops, json!({})).unwrap_err().contains("too much work"));
        let output = "{% for a in range(100) %}{{ data }}{% endfor %}";
        assert!(render("text", output, json!("x".repeat(100_000))).is_err());
    }

    #[test]
    fn memory_is_bounded() {
        let doubling = |operation: &str| {
            format!(
                "{{% set n = namespace(s=data) %}}{{% for _ in range(64) %}}{{% set n.s = {operation} %}}{{% endfor %}}"
            )
        };
        for source in [
            doubling("n.s ~ n.s"),
            doubling("[n.s, n.s] | join"),
            doubling("n.s | replace('x', 'xx')"),
            "{% set s = 'x' * 99999999 %}".into(),
            "{{ ([data] * 99999999) | list | length }}".into(),
            "{{ data | indent(99999999999, true) | length }}".into(),
            "{{ '%99999999999s' | format(data) | length }}".into(),
        ] {
            let refusal = render("text", &source, json!("x")).expect_err(&source);
            assert!(refusal.contains("too much work"), "{source}: {refusal}");
        }
    }
}
