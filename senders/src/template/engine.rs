//! minijinja, as outboxd sets it up.

use minijinja::machinery::{eval, get_compiled_template, make_string_output};
use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, Output, State, UndefinedBehavior, Value, filters,
};
use outboxd_shared::money;

use super::rewrite::rewritten;
use super::{Texts, context, inspect, json_body};

pub(super) const TOO_MUCH_WORK: &str = "takes too much work to render";
/// Ends most runaway templates within milliseconds, and without the loss of a renderer.
const FUEL: u64 = 400_000;
const MAX_OUTPUT_BYTES: usize = 4 * 1024 * 1024;
const JSON_FIELD: &str = "body";

pub(super) struct Engine(Environment<'static>);

impl Engine {
    pub fn compile(sources: &Texts) -> Result<Self, String> {
        let mut environment = environment();
        for (field, source) in sources {
            let added = environment.add_template_owned(field.clone(), source.clone());
            added.map_err(|error| error.to_string())?;
        }
        Ok(Self(environment))
    }

    /// See [`super::check`].
    pub fn check(field: String, source: String) -> Result<Vec<String>, String> {
        let Self(environment) = Self::compile(&Texts::from([(field.clone(), source)]))?;
        let template = environment.get_template(&field).map_err(|error| error.to_string())?;
        let compiled = get_compiled_template(&template);
        inspect::check_names(&environment, compiled)?;
        Ok(inspect::outlines(&compiled.instructions))
    }

    pub fn render(&self, event: &str) -> Result<Texts, String> {
        let context = context::read(event).ok_or("this event is not JSON")?;
        let render = |(field, template)| Ok((String::from(field), self.run(&template, &context)?));
        self.0.templates().map(render).collect()
    }

    fn run(&self, template: &minijinja::Template, context: &Value) -> Result<String, String> {
        let (field, compiled) = (template.name(), get_compiled_template(template));
        let rewritten = rewritten(compiled, field == JSON_FIELD);
        let (main, blocks) = match &rewritten {
            Some((main, blocks)) => (main, blocks),
            None => (&compiled.instructions, &compiled.blocks),
        };
        let (mut text, escape) = (String::new(), compiled.initial_auto_escape.clone());
        let ran = eval(
            &self.0,
            main,
            context.clone(),
            blocks,
            &mut make_string_output(&mut text),
            escape,
        );
        let (_, state) = ran.map_err(|error| explain(template, &error))?;
        if field == JSON_FIELD {
            text = json_body::finish(&text, &state)
                .map_err(|error| format!("{field} does not render to JSON: {error}"))?;
        }
        if text.len() > MAX_OUTPUT_BYTES {
            return Err(format!("{field} renders to more than {MAX_OUTPUT_BYTES} bytes"));
        }
        Ok(text)
    }
}

fn explain(template: &minijinja::Template, error: &Error) -> String {
    match error.range().and_then(|range| template.source().get(range)) {
        _ if error.kind() == ErrorKind::OutOfFuel => format!("{} {TOO_MUCH_WORK}", template.name()),
        Some(expression) => format!("{error}: {expression}"),
        None => error.to_string(),
    }
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_fuel(Some(FUEL));
    environment.set_recursion_limit(100);
    environment.set_debug(true);
    environment.set_auto_escape_callback(|field| match field {
        "html" => AutoEscape::Html,
        JSON_FIELD => AutoEscape::Json,
        _ => AutoEscape::None,
    });
    environment.set_formatter(print);
    environment.add_filter("money", |minor_units: i64, currency: &str| {
        money(minor_units, currency)
            .ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "unknown currency"))
    });
    for (name, filter, spell) in [
        ("string", Value::from_function(filters::string), spelled as fn(&Value) -> Value),
        ("join", Value::from_function(filters::join), each_spelled),
        ("urlencode", Value::from_function(filters::urlencode), each_spelled),
    ] {
        environment.add_filter(name, move |state: &mut State, arguments: Rest<ValueOrKwargs>| {
            let mut arguments = arguments.into_values();
            arguments[0] = spell(&arguments[0]);
            filter.call(state, &arguments)
        });
    }
    let format = Value::from_function(filters::format);
    environment.add_filter("format", move |state: &mut State, arguments: Rest<ValueOrKwargs>| {
        let mut arguments = arguments.into_values();
        // `%d` takes a boolean for a number.
        let pattern = arguments[0].as_str().unwrap_or_default();
        if pattern.matches('%').count() == pattern.matches("%s").count() {
            arguments = arguments.into_iter().map(spelled_if_boolean).collect();
        }
        format.call(state, &arguments)
    });
    json_body::add_filters(&mut environment);
    environment
}

fn print(output: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    if matches!(state.auto_escape(), AutoEscape::Json) && !value.is_safe() && !value.is_undefined()
    {
        json_body::print(output, state, value)
    } else if value.is_none() {
        // An order without a name must not be greeted as "none".
        Ok(())
    } else {
        minijinja::escape_formatter(output, state, &spelled(value))
    }
}

/// minijinja writes values as Python does: `True`, and `[True, None]`. Events are JSON, so their readers expect that.
fn spelled(value: &Value) -> Value {
    match value.kind() {
        ValueKind::Bool | ValueKind::Seq | ValueKind::Iterable | ValueKind::Map => {
            serde_json::to_string(value).map_or_else(|_| value.clone(), Value::from)
        }
        _ => value.clone(),
    }
}

fn spelled_if_boolean(value: Value) -> Value {
    if value.kind() == ValueKind::Bool { spelled(&value) } else { value }
}

/// The same for each item of a list or a map.
fn each_spelled(value: &Value) -> Value {
    let word = spelled_if_boolean;
    match (value.kind(), value.try_iter()) {
        (ValueKind::Seq | ValueKind::Iterable, Ok(items)) => items.map(word).collect(),
        (ValueKind::Map, Ok(names)) => Value::from_pairs(
            names.map(|name| (name.clone(), word(value.get_item(&name).unwrap_or_default()))),
        ),
        _ => word(value.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(field: &str, source: &str, data: serde_json::Value) -> Result<String, String> {
        let engine = Engine::compile(&Texts::from([(field.into(), source.into())])).unwrap();
        Ok(engine.render(&json!({ "data": data }).to_string())?.remove(field).unwrap())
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
            "{{ '%99999999999s' | format(data) | length }}".into(),
        ] {
            let refusal = render("text", &source, json!("x")).expect_err(&source);
            assert!(refusal.contains("too much work"), "{source}: {refusal}");
        }
    }
}
