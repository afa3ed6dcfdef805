//! Macros for checked numbers, strings and keywords. Each states its limits once, for the check and for
//! the API description.

/// Describes a type in place, wherever it is used. Its own description goes under `$comment`, since that of
/// the field would replace it; the API description joins the two.
#[macro_export]
macro_rules! scalar_schema {
    ($name:ident, $about:expr, { $($schema:tt)* }) => {
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "$comment": $about.trim(), $($schema)* })
            }
        }
    };
}

/// A whole number within a range.
#[macro_export]
macro_rules! bounded {
    ($($(#[doc = $doc:literal])* $name:ident: $range:expr),* $(,)?) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
        pub struct $name(pub(crate) i64);

        impl $name {
            const RANGE: std::ops::RangeInclusive<i64> = $range;

            pub fn get(self) -> i64 {
                self.0
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                let (least, most) = Self::RANGE.into_inner();
                let number = match i64::deserialize(source) {
                    // Passed on, since only this error names a field that was left out.
                    Err(error) if error.to_string().starts_with("missing field") => return Err(error),
                    read => read.ok().filter(|number| Self::RANGE.contains(number)),
                };
                number.map(Self).ok_or_else(|| serde::de::Error::custom(format!("must be a whole number from {least} to {most}")))
            }
        }

        $crate::scalar_schema!($name, concat!($($doc),*), {
            "type": "integer", "format": "int64", "minimum": *Self::RANGE.start(), "maximum": *Self::RANGE.end()
        });
    )*};
}

/// A string that `check` has tidied and accepted, of at most so many characters. Rules in braces go into
/// its JSON Schema.
#[macro_export]
macro_rules! checked_text {
    ($($(#[doc = $doc:literal])* $name:ident: $most:literal $({ $($rule:tt)* })?, $check:expr),* $(,)?) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let check: fn(&str) -> Result<String, String> = $check;
                if text.trim().chars().count() > $most {
                    return Err(format!("must be at most {} characters", $most));
                }
                if text.contains('\0') {
                    return Err("must not contain a NUL character".into());
                }
                check(text).map(Self)
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(text: $name) -> Self {
                text.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        $crate::scalar_schema!($name, concat!($($doc),*), {
            "type": "string", "minLength": u8::from("".parse::<Self>().is_err()), "maxLength": $most, $($($rule)*)?
        });
    )*};
}

/// An enum that is written as one word, and read in any letter case.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $word)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            pub const WORDS: &[&str] = &[$($word),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|word| word.as_str().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| format!("must be one of {}", Self::WORDS.join(", ")))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    };
}

/// Any text, less the space around it.
pub fn prose(text: &str) -> Result<String, String> {
    Ok(text.trim().to_owned())
}

/// One line that is not blank.
pub fn label(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("must not be empty".into()),
        text if text.contains(char::is_control) => {
            Err("must not contain line breaks or control characters".into())
        }
        text => Ok(text.to_owned()),
    }
}
