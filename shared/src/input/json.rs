use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::strict::{Strict, is_empty_array};
use super::well_formed;
use crate::{Code, Problem, scalar_schema};

const MAX_NESTING: usize = 64;

/// A request's body: a JSON object of bounded depth.
pub struct Document<'a> {
    raw: &'a RawValue,
    canonical: Vec<u8>,
}

impl<'a> Document<'a> {
    /// No body at all, or `[]`, reads as `{}`.
    pub fn parse(body: &'a [u8]) -> Result<Self, Problem> {
        // RFC 8259 lets a parser ignore the byte order mark, which Windows tools write.
        let body = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body);
        let raw: &RawValue =
            serde_json::from_slice(if body.trim_ascii().is_empty() { b"{}" } else { body })
                .map_err(malformed)?;
        if !raw.get().starts_with('{') && !is_empty_array(raw) {
            return Err(Code::InvalidField.because("The body must be a JSON object."));
        }
        let mut canonical = Vec::with_capacity(body.len());
        write_canonical(raw.get(), 1, &mut canonical)?;
        Ok(Self { raw, canonical })
    }

    pub fn read<T: Deserialize<'a>>(&self) -> Result<T, Problem> {
        super::deserialize(Strict(self.raw))
    }

    /// The same bytes for documents that differ only in spacing, member order or string escapes.
    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }
}

fn malformed(error: serde_json::Error) -> Problem {
    Code::MalformedJson.because(format!("The body is not valid JSON in UTF-8: {error}."))
}

/// Writes the value that `text` starts with, and returns the text from the next value or closing bracket on.
///
/// This walks the text, which is known to be JSON, by itself. `serde_json::Value` would round long numbers until
/// two requests looked alike, and `RawValue` would parse the innermost values again at each level.
fn write_canonical<'t>(text: &'t str, depth: usize, out: &mut Vec<u8>) -> Result<&'t str, Problem> {
    let rest = match text.as_bytes()[0] {
        b'{' | b'[' if depth > MAX_NESTING => {
            return Err(Code::InvalidField
                .because(format!("JSON may be nested at most {MAX_NESTING} deep.")));
        }
        b'{' => {
            let (mut members, mut rest) = (BTreeMap::new(), text[1..].trim_ascii_start());
            while !rest.starts_with('}') {
                let (mut name, mut value) = (Vec::new(), Vec::new());
                rest = write_canonical(rest, depth, &mut name)?;
                rest = write_canonical(rest, depth + 1, &mut value)?;
                members.insert(name, value);
            }
            out.push(b'{');
            for (name, value) in members {
                out.extend(name);
                out.extend(value);
            }
            out.push(b'}');
            &rest[1..]
        }
        b'[' => {
            let mut rest = text[1..].trim_ascii_start();
            out.push(b'[');
            while !rest.starts_with(']') {
                rest = write_canonical(rest, depth + 1, out)?;
            }
            out.push(b']');
            &rest[1..]
        }
        b'"' => {
            let mut source = serde_json::Deserializer::from_str(text);
            let written = <&RawValue>::deserialize(&mut source).map_err(malformed)?.get();
            match serde_json::from_str::<String>(written) {
                Ok(string) => serde_json::to_writer(&mut *out, &string).map_err(malformed)?,
                // It has an unpaired surrogate, and no other spelling would tell which.
                Err(_) => out.extend_from_slice(written.as_bytes()),
            }
            &text[written.len()..]
        }
        _ => {
            let (scalar, rest) = text.split_at(text.find([',', ']', '}']).unwrap_or(text.len()));
            out.extend_from_slice(scalar.trim_ascii_end().as_bytes());
            rest
        }
    };
    out.push(b',');
    let rest = rest.trim_ascii_start();
    Ok(rest.strip_prefix([',', ':']).unwrap_or(rest).trim_ascii_start())
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct JsonObject(BTreeMap<String, Box<RawValue>>);

scalar_schema!(JsonObject, "Any JSON object of up to 16 KiB. Its values are kept as they were sent, except that an unpaired surrogate becomes U+FFFD.", {
    "type": "object", "additionalProperties": true
});

impl JsonObject {
    const MAX_BYTES: usize = 16 * 1024;

    /// This object with the members of `other` added or replaced.
    pub fn merged(&self, other: &Self) -> Result<Self, String> {
        Self::within_limit(self.0.clone().into_iter().chain(other.0.clone()).collect())
    }

    /// Removes the members that `other` has too, with the same value.
    pub fn remove_equal(&mut self, other: &Self) {
        self.0.retain(|name, value| other.0.get(name).is_none_or(|its| its.get() != value.get()));
    }

    fn within_limit(members: BTreeMap<String, Box<RawValue>>) -> Result<Self, String> {
        let bytes: usize = members
            .iter()
            .map(|(name, value)| name.len() + value.get().len() + r#""":,"#.len())
            .sum();
        // Two braces, and one comma fewer than there are members.
        if bytes + 1 > Self::MAX_BYTES {
            Err(format!("must be at most {} bytes", Self::MAX_BYTES))
        } else {
            Ok(Self(members))
        }
    }
}

impl<'de> Deserialize<'de> for JsonObject {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut members = BTreeMap::<String, Box<RawValue>>::deserialize(source)?;
        // Many JSON parsers refuse half an emoji, so with one a customer could make an order's events unreadable.
        for value in members.values_mut() {
            if let Cow::Owned(mended) = well_formed(value.get()) {
                *value = RawValue::from_string(mended).map_err(serde::de::Error::custom)?;
            }
        }
        Self::within_limit(members).map_err(serde::de::Error::custom)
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
    fn punctuation_inside_strings_and_empty_values_are_walked_over() {
        assert_eq!(
            canonical(r#"{"}\"":["],:",{},[],"",-1.5e3],"":{"a":true}}"#),
            canonical(r#" { "" : { "a" : true } , "}\"" : [ "],:" , { } , [ ] , "" , -1.5e3 ] } "#)
        );
        assert_ne!(canonical(r#"{"a":[[],1]}"#), canonical(r#"{"a":[[1]]}"#));
    }

    #[test]
    fn an_object_may_fill_its_limit_to_the_byte() {
        let of_size = |bytes: usize| {
            serde_json::from_str::<JsonObject>(&format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8)))
        };
        assert!(of_size(JsonObject::MAX_BYTES).is_ok());
        assert!(of_size(JsonObject::MAX_BYTES + 1).is_err());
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
