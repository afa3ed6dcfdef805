//! serde's errors, as a field's path and a few plain words.

use std::fmt::Display;

use crate::{Code, Problem};

/// A field's name is the sender's text, and may be of any length.
const MAX_PATH_CHARACTERS: usize = 300;

pub const UNKNOWN_FIELD: &str = "is not a known field";

pub(super) fn explain(error: serde_path_to_error::Error<impl Display>) -> Problem {
    let message = error.inner().to_string();
    let is_position = |text: &str| text.split(" column ").all(|part| part.parse::<u64>().is_ok());
    let message = match message.rsplit_once(" at line ") {
        Some((message, position)) if is_position(position) => message,
        _ => &message,
    };
    let mut path: Vec<_> =
        error.path().iter().next().map(|_| error.path().to_string()).into_iter().collect();
    // serde reports these two at the enclosing object.
    let member =
        message.strip_prefix("missing field `").or(message.strip_prefix("duplicate field `"));
    path.extend(member.map(|name| name.trim_end_matches('`').to_owned()));
    let problem = Code::InvalidField.because(in_plain_words(message));
    match path.is_empty() {
        true => problem,
        false => problem.at(path.join(".").chars().take(MAX_PATH_CHARACTERS).collect::<String>()),
    }
}

/// Never repeats the value, which may be a secret.
fn in_plain_words(message: &str) -> String {
    let expected = message.rsplit_once(", expected ").map_or("", |(_, expected)| expected);
    match message.split([' ', ':']).take(2).collect::<Vec<_>>()[..] {
        ["missing", "field"] => "is required".into(),
        ["duplicate", "field"] => "is given twice".into(),
        ["unknown", "field"] if message.ends_with("there are no fields") => UNKNOWN_FIELD.into(),
        ["unknown", "field"] => {
            let known: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
            format!("{UNKNOWN_FIELD}; those are {}", known.join(", "))
        }
        ["invalid", "type"] => match expected {
            "a sequence" => "must be an array".into(),
            "a boolean" => "must be true or false".into(),
            "f64" => "must be a number".into(),
            uuid if uuid.contains("UUID") => "must be a UUID".into(),
            plain => format!("must be {plain}"),
        },
        ["UUID", "parsing"] => "must be a UUID".into(),
        ["provided", "string"] => "must be true or false".into(),
        _ => message.into(),
    }
}
