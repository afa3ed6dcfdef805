//! Half of an emoji. JavaScript cuts strings between the two UTF-16 units of such a character, and writes what is left
//! as an escape like `\ud83d`. That is valid JSON, but no text that Rust, PostgreSQL or most receivers can hold.

use std::borrow::Cow;

const ESCAPE_LENGTH: usize = r"\u0000".len();

/// The same JSON, with each unpaired surrogate replaced by U+FFFD, as `toWellFormed` does in JavaScript.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| {
        u16::from_str_radix(json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?, 16).ok()
    };
    let (mut mended, mut from) = (Cow::Borrowed(json), 0);
    while let Some(at) = json.get(from..).and_then(|rest| Some(from + rest.find('\\')?)) {
        from = match (unit_at(at), unit_at(at + ESCAPE_LENGTH)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE_LENGTH,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut().replace_range(at..at + ESCAPE_LENGTH, r"\ufffd");
                at + ESCAPE_LENGTH
            }
            // Past the escaped character, which may be another backslash.
            _ => at + 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::well_formed;

    #[test]
    fn only_unpaired_halves_are_replaced() {
        for whole in [r#""\ud83d\uDE00""#, r#""\\ud83d é\n""#, r#""\u00e9\u0000""#] {
            assert_eq!(well_formed(whole), whole);
        }
        assert_eq!(
            well_formed(r#"["\uD83D", "\ude00\ud83d\ud83d\ude00", "\\\ud83d\n"]"#),
            r#"["\ufffd", "\ufffd\ufffd\ud83d\ude00", "\\\ufffd\n"]"#
        );
    }
}
