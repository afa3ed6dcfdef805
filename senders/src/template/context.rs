//! An event's JSON, as the values that a template sees.
//!
//! PostgreSQL's `json` takes more than serde_json does: half of a surrogate pair, a number of any size, and deep
//! nesting. An event that was published must render, so it is read here, and trusted to be JSON.

use minijinja::Value;

pub(super) fn read(json: &str) -> Option<Value> {
    Reader(json).value()
}

/// Holds the text that is left.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<Value> {
        if self.skip('"') {
            self.string()
        } else if self.skip('[') {
            Some(self.items(']', Self::value)?.into())
        } else if self.skip('{') {
            self.items('}', Self::member).map(Value::from_pairs)
        } else {
            self.word()
        }
    }

    fn member(&mut self) -> Option<(Value, Value)> {
        let name = self.value()?;
        self.skip(':').then_some(())?;
        Some((name, self.value()?))
    }

    fn items<T>(&mut self, end: char, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.skip(end) {
            items.push(item(self)?);
            self.skip(',');
        }
        Some(items)
    }

    fn string(&mut self) -> Option<Value> {
        let mut text = String::new();
        loop {
            let plain = self.take(self.0.bytes().position(|byte| matches!(byte, b'"' | b'\\'))?)?;
            if self.0.starts_with('"') {
                self.take(1);
                return Some(if text.is_empty() { plain.into() } else { (text + plain).into() });
            }
            text += plain;
            let mut units = Vec::new();
            while self.0.starts_with('\\') {
                units.push(self.escape()?);
            }
            text += &String::from_utf16_lossy(&units);
        }
    }

    fn escape(&mut self) -> Option<u16> {
        Some(match self.take(2)?.as_bytes()[1] {
            b'u' => return u16::from_str_radix(self.take(4)?, 16).ok(),
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => 0x0a,
            b'r' => 0x0d,
            b't' => 0x09,
            itself => itself.into(),
        })
    }

    fn word(&mut self) -> Option<Value> {
        let ends = |byte: u8| matches!(byte, b',' | b']' | b'}') || byte.is_ascii_whitespace();
        Some(match self.take(self.0.bytes().position(ends).unwrap_or(self.0.len()))? {
            "" => return None,
            "null" => ().into(),
            "true" => true.into(),
            "false" => false.into(),
            // One that is too large to calculate with still prints as it was written.
            digits => number(digits).unwrap_or_else(|| Value::from_safe_string(digits.into())),
        })
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at_checked(bytes)?;
        self.0 = rest;
        Some(taken)
    }
}

fn number(digits: &str) -> Option<Value> {
    if digits.contains(['.', 'e', 'E']) {
        return digits.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from);
    }
    let integer: i128 = digits.parse().ok()?;
    Some(i64::try_from(integer).map_or_else(|_| integer.into(), Value::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_serde_json_on_what_both_take() {
        let json = r#" {"a" : [ 1, -2.5e3, true, false, null, [], {} ], "": "é\"\\\/\b\f\n\r\t\u0000 \ud83d\ude00!",
            "a\u0062": 18446744073709551615, "twice": 1, "twice": 2} "#;
        assert_eq!(read(json), serde_json::from_str(json).ok());
    }

    #[test]
    fn half_a_surrogate_pair_becomes_the_replacement_character() {
        assert_eq!(read(r#""a\ud83d\n\ude00""#), Some("a\u{fffd}\n\u{fffd}".into()));
    }
}
