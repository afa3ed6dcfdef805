//! The errors that a route can give, by status.

use std::collections::BTreeMap;

use actix_web::http::Method;
use outboxd_shared::Code::{self, *};
use outboxd_shared::Problem;
use serde_json::{Value, json};

use super::schemas::Schemas;
use super::{headers, reference};
use crate::call::KeyUse;
use crate::route::Route;

/// The sets of codes that routes give under one status, by name. Routes with the same set share its description.
#[derive(Default)]
pub struct Refusals(BTreeMap<String, Vec<Code>>);

impl Refusals {
    /// The route's responses, by status.
    pub fn of(&mut self, route: &Route) -> Vec<(String, Value)> {
        let by_status = |codes: &[Code]| {
            let name = codes.iter().map(word).collect::<Vec<_>>().join(".");
            let response = reference("responses", &name);
            self.0.insert(name, codes.to_vec());
            (codes[0].status().to_string(), response)
        };
        codes(route).chunk_by(|one, next| one.status() == next.status()).map(by_status).collect()
    }

    pub fn describe(self, schemas: &mut Schemas) -> Value {
        let schema = schemas.answers.subschema_for::<Problem>();
        let response = |codes: &[Code]| {
            let problems: Vec<_> = codes.iter().map(|&code| example(code)).collect();
            let lines: Vec<_> =
                codes.iter().map(|code| format!("- `{}`: {}", word(code), code.title())).collect();
            let examples: Value =
                problems.iter().map(|it| (word(&it.code), json!({ "value": it }))).collect();
            let may_ask_to_retry =
                problems.iter().any(|it| it.retry_after.is_some() || it.code == RateLimited);
            json!({
                "description": lines.join("\n"),
                "headers": headers::of_response(matches!(problems[0].status, 404 | 409), may_ask_to_retry),
                "content": { "application/problem+json": { "schema": schema, "examples": examples } },
            })
        };
        self.0.iter().map(|(name, codes)| (name, response(codes))).collect()
    }
}

fn codes(route: &Route) -> Vec<Code> {
    let by_shape: [(bool, &[Code]); 6] = [
        (true, route.about.refusals),
        (true, &[Unauthorized, Forbidden, InvalidField, Internal, Unavailable]),
        (route.path.contains('{') && route.method != Method::PUT, &[NotFound]),
        (route.reads_body(), &[MalformedJson, RequestTimeout, BodyTooLarge, Overloaded]),
        (route.key_use == KeyUse::Required, &[IdempotencyKeyMissing]),
        (
            route.key_use != KeyUse::Ignored,
            &[IdempotencyKeyMalformed, RequestInFlight, IdempotencyKeyReused],
        ),
    ];
    let applying = by_shape.into_iter().filter(|(applies, _)| *applies);
    let mut codes: Vec<_> = applying.flat_map(|(_, codes)| codes).copied().collect();
    codes.sort_by_key(|code| code.status());
    codes
}

fn word(code: &Code) -> String {
    json!(code).as_str().expect("a code is a word").to_owned()
}

#[rustfmt::skip]
fn example(code: Code) -> Problem {
    let (detail, field) = match code {
        MalformedJson => ("The body is not valid JSON in UTF-8: trailing comma at line 1 column 14.", None),
        IdempotencyKeyMissing => ("Send a new random key with each new request, and the same one with its retries.", None),
        IdempotencyKeyMalformed => ("Send 1 to 255 printable ASCII characters, bare or in double quotes.", None),
        Unauthorized => ("The key is unknown or revoked.", None),
        Forbidden => ("An order's token only reads and cancels that order.", None),
        NotFound => ("There is no such order.", None),
        RequestTimeout => ("The whole body must arrive within 10 seconds.", None),
        RequestInFlight => ("The first request with this key has not finished. Send it again shortly.", None),
        UnknownProduct => ("There is no product cup.", Some("lines[0].sku")),
        OutOfStock => ("mug has 1 available, and 2 were ordered.", Some("lines[0].quantity")),
        PriceChanged => ("The total is now 2700 (EUR).", Some("expected_total")),
        MixedCurrencies => ("tea is priced in GBP, and the first line in EUR.", Some("lines[1].sku")),
        TotalOutOfRange => ("The total must be from 0 to 2^63 - 1 minor units.", Some("charges")),
        StockOutOfRange => ("mug has 10 on hand, of which 2 are reserved.", Some("delta")),
        SkuConflict => ("This product exists as mug. Use that spelling.", Some("sku")),
        TotalMismatch => ("The order's total is 2500 (EUR).", Some("expected_total")),
        InvalidTransition => ("The order is cancelled.", None),
        OrderExpired => ("The reservation expired and its stock was released. Refund any payment.", None),
        NameTaken => ("Another destination has this name.", Some("name")),
        UnfinishedDeliveries => ("The destination has unfinished deliveries. Wait for them or discard them, or delete with discard=true.", None),
        InvalidState => ("The delivery is delivering. Replay takes failed or delivered deliveries.", None),
        BodyTooLarge => ("The body may have at most 262144 bytes.", None),
        InvalidField => ("must be a whole number from 1 to 1000000000", Some("lines[0].quantity")),
        IdempotencyKeyReused => ("This key was used with another path or body. Make a new key for a new request.", None),
        RateLimited => ("Wait for as long as Retry-After says, then send it again.", None),
        Internal => ("The request failed. Send it again; the server's log has the cause.", None),
        Overloaded => ("Too many requests are waiting. Send it again shortly.", None),
        Unavailable => ("The database is unavailable or busy. Send the same request again.", None),
        MethodNotAllowed => ("This path takes POST, GET.", None),
    };
    Problem { field: field.map(str::to_owned), ..code.because(detail) }
}
