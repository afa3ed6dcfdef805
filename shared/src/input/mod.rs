//! Input as users send it, checked once at the edge. A value of one of these types is known to be good.

mod complaint;
mod json;
mod scalars;
pub mod setting;
mod strict;
mod surrogates;
mod time;

use serde::de::DeserializeOwned;

pub use complaint::UNKNOWN_FIELD;
pub use json::{Document, JsonObject};
pub use scalars::{label, prose};
pub use surrogates::well_formed;
pub use time::{Moment, PastMoment};

use crate::Problem;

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
    let raw = serde_json::value::to_raw_value(&value).expect("a value is JSON");
    deserialize(strict::Strict(&raw))
}

/// Deserializes, naming the field that is at fault.
fn deserialize<'de, T: serde::Deserialize<'de>>(
    source: impl serde::Deserializer<'de>,
) -> Result<T, Problem> {
    serde_path_to_error::deserialize(source).map_err(complaint::explain)
}

/// Reads an id from a path or an argument. What is not an id names nothing.
pub fn id<T: std::str::FromStr>(text: &str, what: &str) -> Result<T, Problem> {
    text.trim().parse().map_err(|_| Problem::not_found(what))
}
