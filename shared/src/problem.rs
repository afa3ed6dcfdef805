//! Refusals, in the form of RFC 9457.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident = $status:literal $title:literal,)*) => {
        /// The stable name of a refusal.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Code { $($name),* }

        impl Code {
            pub fn status(self) -> u16 {
                match self { $(Self::$name => $status),* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$name => $title),* }
            }
        }
    };
}

codes! {
    MalformedJson = 400 "The body is not JSON",
    IdempotencyKeyMissing = 400 "Idempotency-Key is required",
    IdempotencyKeyMalformed = 400 "Idempotency-Key is malformed",
    Unauthorized = 401 "A valid API key is required",
    Forbidden = 403 "This key's role may not do that",
    NotFound = 404 "Not found",
    MethodNotAllowed = 405 "Method not allowed",
    RequestTimeout = 408 "The body did not arrive in time",
    RequestInFlight = 409 "A request with this key is still running",
    UnknownProduct = 409 "Unknown product",
    OutOfStock = 409 "Out of stock",
    PriceChanged = 409 "The total is not the expected one",
    MixedCurrencies = 409 "The products are in different currencies",
    TotalOutOfRange = 409 "The total is negative or too large",
    StockOutOfRange = 409 "Stock would fall below what is reserved, or overflow",
    SkuConflict = 409 "The SKU exists in another letter case",
    TotalMismatch = 409 "The order's total is not the expected one",
    InvalidTransition = 409 "The order cannot take this step",
    OrderExpired = 409 "The reservation expired",
    NameTaken = 409 "The name is in use",
    UnfinishedDeliveries = 409 "The destination has unfinished deliveries",
    InvalidState = 409 "Not possible in the current state",
    BodyTooLarge = 413 "The body is too large",
    InvalidField = 422 "A field is invalid",
    IdempotencyKeyReused = 422 "The key was used for another request",
    RateLimited = 429 "Too many orders from this address",
    Internal = 500 "Internal error",
    Overloaded = 503 "Overloaded",
    Unavailable = 503 "Unavailable",
}

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Problem {
        let passes = matches!(self, Self::RequestInFlight | Self::Overloaded | Self::Unavailable);
        Problem {
            code: self,
            status: self.status(),
            title: self.title().into(),
            detail: detail.into(),
            field: None,
            retry_after: passes.then_some(Duration::from_secs(1)),
        }
    }
}

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub code: Code,
    pub status: u16,
    pub title: Cow<'static, str>,
    pub detail: String,
    /// The path of the field at fault, such as `lines[0].quantity`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub field: Option<String>,
    /// Set when the same request should be sent again, after this long.
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

impl Problem {
    pub fn invalid(field: impl Into<String>, detail: impl Into<String>) -> Self {
        Code::InvalidField.because(detail).at(field)
    }

    pub fn not_found(what: &str) -> Self {
        Code::NotFound.because(format!("There is no such {what}."))
    }

    pub fn at(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(formatter, "{field}: {}", self.detail),
            None => formatter.write_str(&self.detail),
        }
    }
}

impl std::error::Error for Problem {}
