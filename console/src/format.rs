//! Numbers, times and JSON as people read them. These are methods so that templates can call them.

use chrono::{DateTime, Utc};
use outboxd_shared::money;
use serde_json::Value;

/// Indenting can multiply a document's size, so a larger one is shown as it is.
const MAX_INDENTED_BYTES: usize = 64 * 1024;
const MAX_INDENT: usize = 16;

pub trait Number: Copy + Into<i64> {
    /// `1,234,567`
    fn grouped(self) -> String {
        let number: i64 = self.into();
        let mut text = number.unsigned_abs().to_string();
        for position in (1..text.len()).rev().skip(2).step_by(3) {
            text.insert(position, ',');
        }
        if number < 0 { format!("-{text}") } else { text }
    }

    /// `1 delivery`, `2,000 deliveries`
    fn counted(self, one: &str, many: &str) -> String {
        format!("{} {}", self.grouped(), if self.into() == 1 { one } else { many })
    }

    /// Seconds, in their two largest units: `6 h 12 min`.
    fn span(self) -> String {
        let seconds = self.into().max(0);
        let (large, unit, small, small_unit) = match seconds {
            ..60 => (seconds, "s", 0, ""),
            60..3600 => (seconds / 60, "min", 0, ""),
            3600..86_400 => (seconds / 3600, "h", seconds % 3600 / 60, "min"),
            _ => (seconds / 86_400, "d", seconds % 86_400 / 3600, "h"),
        };
        match small {
            0 => format!("{large} {unit}"),
            _ => format!("{large} {unit} {small} {small_unit}"),
        }
    }

    fn money(self, currency: &str) -> String {
        money(self.into(), currency).unwrap_or_else(|| format!("{} {currency}", self.into()))
    }
}

impl Number for i64 {}
impl Number for i32 {}

pub trait Rate {
    fn rounded(&self) -> String;
}

impl Rate for f64 {
    fn rounded(&self) -> String {
        match *self {
            rate if rate <= 0.0 => "0".into(),
            rate if rate < 0.1 => format!("{rate:.2}"),
            rate if rate < 10.0 => format!("{rate:.1}"),
            rate => (rate.round() as i64).grouped(),
        }
    }
}

pub trait Time {
    fn exact(&self) -> String;
    fn relative(&self) -> String;
}

impl Time for DateTime<Utc> {
    fn exact(&self) -> String {
        self.format("%F %T UTC").to_string()
    }

    fn relative(&self) -> String {
        match (Utc::now() - *self).num_seconds() {
            0 => "now".into(),
            age @ 1.. => format!("{} ago", age.span()),
            age => format!("in {}", (-age).span()),
        }
    }
}

/// A string without its quotes, a list joined by commas, and nothing for null.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// Changes only white space. Parsing would round long numbers, reorder members and drop repeated ones.
pub fn indented(json: &str) -> String {
    if json.len() > MAX_INDENTED_BYTES {
        return json.to_owned();
    }
    let mut out = String::new();
    let (mut depth, mut in_string, mut escaped, mut previous) = (0_usize, false, false, ' ');
    for character in json.chars() {
        if in_string {
            in_string = escaped || character != '"';
            escaped = !escaped && character == '\\';
        } else if character.is_ascii_whitespace() {
            continue;
        } else {
            let (opened, closes) = (matches!(previous, '{' | '['), matches!(character, '}' | ']'));
            depth = (depth + usize::from(opened)).saturating_sub(closes.into());
            if opened != closes || previous == ',' {
                out.push('\n');
                out.push_str(&"  ".repeat(depth.min(MAX_INDENT)));
            } else if previous == ':' {
                out.push(' ');
            }
            (in_string, previous) = (character == '"', character);
        }
        out.push(character);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_grouped_in_threes() {
        let grouped = [0, 999, 1000, 123_456, -1_234_567].map(i64::grouped);
        assert_eq!(grouped, ["0", "999", "1,000", "123,456", "-1,234,567"]);
    }

    #[test]
    fn spans_keep_their_largest_units() {
        let spans = [-3, 59, 60, 3600, 22_320, 90_000].map(i64::span);
        assert_eq!(spans, ["0 s", "59 s", "1 min", "1 h", "6 h 12 min", "1 d 1 h"]);
    }

    #[test]
    fn indenting_keeps_digits_order_and_strings() {
        let json = r#"{"z":100000000000000000001, "a":[ ],"s":["{\"a, \\",{}]}"#;
        let expected = r#"{
  "z": 100000000000000000001,
  "a": [],
  "s": [
    "{\"a, \\",
    {}
  ]
}"#;
        assert_eq!(indented(json), expected);
    }
}
