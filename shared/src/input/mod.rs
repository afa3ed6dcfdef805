//! Input as users send it, checked once at the edge. A value of one of these types is known to be good.

mod json;
mod scalars;
pub mod setting;
mod time;

use serde::de::DeserializeOwned;

pub use json::{Document, JsonObject, MAX_NESTING};
pub(crate) use scalars::{bounded, checked_text, keywords, label, prose};
pub use time::{Moment, PastMoment};

use crate::{Code, Problem};

/// Reads named values, as a query string or a form has them. Empty ones count as left out.
pub fn from_pairs<T: DeserializeOwned>(pairs: &[(String, String)]) -> Result<T, Problem> {
    let given: Vec<_> = pairs
        .iter()
        .map(|(name, value)| (name, value.trim()))
        .filter(|pair| !pair.1.is_empty())
        .collect();
    let encoded = serde_urlencoded::to_string(given).expect("pairs of strings can be encoded");
    deserialize(serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(
        encoded.as_bytes(),
    )))
}

pub fn from_value<T: DeserializeOwned>(value: serde_json::Value) -> Result<T, Problem> {
    deserialize(value)
}

/// Deserializes, naming the field that is at fault.
fn deserialize<'de, T: serde::Deserialize<'de>>(
    source: impl serde::Deserializer<'de>,
) -> Result<T, Problem> {
    serde_path_to_error::deserialize(source).map_err(|error| {
        let message = error.inner().to_string();
        let message =
            message.rsplit_once(" at line ").map_or(&*message, |(message, _position)| message);
        let mut path: Vec<_> =
            error.path().iter().next().map(|_| error.path().to_string()).into_iter().collect();
        // serde reports these two at the enclosing object.
        let member =
            message.strip_prefix("missing field `").or(message.strip_prefix("duplicate field `"));
        path.extend(member.map(|name| name.trim_end_matches('`').to_owned()));
        let problem = Code::InvalidField.because(message.chars().take(300).collect::<String>());
        if path.is_empty() { problem } else { problem.at(path.join(".")) }
    })
}

/// Reads an id from a path or an argument. What is not an id names nothing.
pub fn id<T: std::str::FromStr>(text: &str, what: &str) -> Result<T, Problem> {
    text.trim().parse().map_err(|_| Problem::not_found(what))
}
