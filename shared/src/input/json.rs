use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::{Code, Problem};

pub const MAX_NESTING: usize = 64;

/// A request's body: a JSON object of bounded depth.
pub struct Document<'a> {
    raw: &'a RawValue,
    canonical: Vec<u8>,
}

impl<'a> Document<'a> {
    /// No body at all reads as `{}`.
    pub fn parse(body: &'a [u8]) -> Result<Self, Problem> {
        // RFC 8259 lets a parser ignore the byte order mark, which Windows tools write.
        let body = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body);
        let raw: &RawValue =
            serde_json::from_slice(if body.trim_ascii().is_empty() { b"{}" } else { body })
                .map_err(malformed)?;
        if !raw.get().starts_with('{') {
            return Err(Code::InvalidField.because("The body must be a JSON object."));
        }
        let mut canonical = Vec::with_capacity(body.len());
        write_canonical(raw, 1, &mut canonical)?;
        Ok(Self { raw, canonical })
    }

    pub fn read<T: Deserialize<'a>>(&self) -> Result<T, Problem> {
        super::deserialize(&mut serde_json::Deserializer::from_str(self.raw.get()))
    }

    /// The same bytes for documents that differ only in spacing, member order or string escapes.
    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }
}

fn malformed(error: serde_json::Error) -> Problem {
    Code::MalformedJson.because(format!("The body is not valid JSON in UTF-8: {error}."))
}

/// Works on raw text, where `serde_json::Value` would round long numbers until two requests looked alike.
fn write_canonical(value: &RawValue, depth: usize, out: &mut Vec<u8>) -> Result<(), Problem> {
    let text = value.get();
    let write_string =
        |string: &str, out: &mut Vec<u8>| serde_json::to_writer(out, string).map_err(malformed);
    match text.as_bytes()[0] {
        b'{' | b'[' if depth > MAX_NESTING => {
            return Err(Code::InvalidField
                .because(format!("JSON may be nested at most {MAX_NESTING} deep.")));
        }
        b'{' => {
            out.push(b'{');
            for (name, member) in
                serde_json::from_str::<BTreeMap<String, &RawValue>>(text).map_err(malformed)?
            {
                write_string(&name, out)?;
                write_canonical(member, depth + 1, out)?;
            }
            out.push(b'}');
        }
        b'[' => {
            out.push(b'[');
            for item in serde_json::from_str::<Vec<&RawValue>>(text).map_err(malformed)? {
                write_canonical(item, depth + 1, out)?;
            }
            out.push(b']');
        }
        b'"' if text.contains('\\') => {
            write_string(&serde_json::from_str::<String>(text).map_err(malformed)?, out)?
        }
        _ => out.extend_from_slice(text.as_bytes()),
    }
    out.push(b',');
    Ok(())
}

/// Any JSON object of up to 16 KiB. Its values are kept exactly as they were sent.
#[derive(Clone, Debug, Default, Serialize, utoipa::ToSchema)]
#[schema(value_type = Object)]
pub struct JsonObject(BTreeMap<String, Box<RawValue>>);

impl JsonObject {
    const MAX_BYTES: usize = 16 * 1024;

    /// This object with the members of `other` added or replaced.
    pub(crate) fn merged(&self, other: &Self) -> Result<Self, String> {
        Self::within_limit(self.0.clone().into_iter().chain(other.0.clone()).collect())
    }

    fn within_limit(members: BTreeMap<String, Box<RawValue>>) -> Result<Self, String> {
        let bytes: usize = members
            .iter()
            .map(|(name, value)| name.len() + value.get().len() + r#""":,"#.len())
            .sum();
        if bytes > Self::MAX_BYTES {
            Err(format!("must be at most {} bytes", Self::MAX_BYTES))
        } else {
            Ok(Self(members))
        }
    }
}

impl<'de> Deserialize<'de> for JsonObject {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Self::within_limit(BTreeMap::deserialize(source)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> Vec<u8> {
        Document::parse(text.as_bytes()).unwrap().canonical
    }

    #[test]
    fn spacing_member_order_and_escapes_do_not_matter() {
        assert_eq!(
            canonical(r#"{"a":[1,"é"],"b":null}"#),
            canonical("\u{feff}{ \"b\": null,\r\n \"a\": [1, \"\\u00e9\"] }")
        );
    }

    #[test]
    fn every_digit_and_every_boundary_matters() {
        assert_ne!(
            canonical(r#"{"n":100000000000000000000001}"#),
            canonical(r#"{"n":100000000000000000000002}"#)
        );
        assert_ne!(canonical(r#"{"n":[1,23]}"#), canonical(r#"{"n":[12,3]}"#));
    }

    #[test]
    fn nesting_is_refused_just_past_the_limit() {
        let nested =
            |depth: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(Document::parse(nested(MAX_NESTING).as_bytes()).is_ok());
        assert!(Document::parse(nested(MAX_NESTING + 1).as_bytes()).is_err());
    }
}
