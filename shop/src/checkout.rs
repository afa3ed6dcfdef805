//! A request for an order, and the decision whether it becomes one.

use std::collections::HashMap;
use std::time::Duration;

use outboxd_shared::bounded;
use schemars::JsonSchema;
use serde::Deserialize;
use uuid::{NoContext, Timestamp, Uuid};

use crate::lifecycle::add_metadata;
use crate::order::{Amount, Charge, Customer, Line, Order, OrderStatus};
use crate::products::Sku;
use crate::stock::Stock;
use outboxd_shared::input::{JsonObject, Moment};
use outboxd_shared::{Code, Problem};

const MAX_LINES: usize = 1000;
const MAX_CHARGES: usize = 100;

bounded! {
    /// Units of one product.
    Quantity: 1..=1_000_000_000
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    customer: Customer,
    #[schemars(length(min = 1, max = MAX_LINES))]
    lines: Vec<NewLine>,
    shipping_address: Option<JsonObject>,
    /// From the storefront role, it lands in `customer_metadata`.
    metadata: Option<JsonObject>,
    /// For a backend that passes on what a customer sent.
    customer_metadata: Option<JsonObject>,
    /// The total that the customer saw. Any other is refused as `price_changed`.
    expected_total: Option<Amount>,
    /// Not for the storefront role.
    #[schemars(length(max = MAX_CHARGES))]
    charges: Option<Vec<Charge>>,
    /// Not for the storefront role. A backend's order without it never expires.
    expires_at: Option<Moment>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewLine {
    sku: Sku,
    quantity: Quantity,
}

/// What a public key may order, and for how long it holds the stock.
#[derive(Clone, Copy)]
pub struct StorefrontRules {
    pub max_units: i64,
    pub reservation_ttl: Duration,
}

/// A request that is good as far as can be told without the database.
pub struct Checkout {
    order: NewOrder,
    expires_after: Option<Duration>,
}

impl Checkout {
    pub fn new(mut order: NewOrder, storefront: Option<StorefrontRules>) -> Result<Self, Problem> {
        if !(1..=MAX_LINES).contains(&order.lines.len()) {
            return Err(Problem::invalid("lines", format!("must have 1 to {MAX_LINES} lines")));
        }
        if order.charges.as_ref().is_some_and(|charges| charges.len() > MAX_CHARGES) {
            return Err(Problem::invalid(
                "charges",
                format!("must have at most {MAX_CHARGES} charges"),
            ));
        }
        if let Some(rules) = storefront {
            for (field, given) in
                [("charges", order.charges.is_some()), ("expires_at", order.expires_at.is_some())]
            {
                if given {
                    return Err(Code::Forbidden
                        .because("Only a backend key may set this.")
                        .at(field));
                }
            }
            if order.lines.iter().map(|line| line.quantity.get()).sum::<i64>() > rules.max_units {
                return Err(Problem::invalid(
                    "lines",
                    format!("must add up to at most {} units", rules.max_units),
                ));
            }
            if let Some(metadata) = order.metadata.take() {
                add_metadata(order.customer_metadata.get_or_insert_default(), &metadata)?;
            }
        }
        Ok(Self { order, expires_after: storefront.map(|rules| rules.reservation_ttl) })
    }

    pub(crate) fn skus(&self) -> impl Iterator<Item = &Sku> {
        self.order.lines.iter().map(|line| &line.sku)
    }

    pub(crate) fn decide(&self, stock: &Stock) -> Result<Order, Problem> {
        let (request, now) = (&self.order, stock.now());
        let (lines, currency) = self.price_lines(stock)?;
        let charges = request.charges.clone().unwrap_or_default();

        let amounts = lines
            .iter()
            .map(|line| line.total)
            .chain(charges.iter().map(|charge| charge.amount.get()));
        let total = i64::try_from(amounts.map(i128::from).sum::<i128>())
            .ok()
            .filter(|total| *total >= 0)
            .ok_or_else(|| {
                let field = if charges.is_empty() { "lines" } else { "charges" };
                Code::TotalOutOfRange
                    .because("The total must be from 0 to 2^63 - 1 minor units.")
                    .at(field)
            })?;
        if request.expected_total.is_some_and(|expected| expected.get() != total) {
            return Err(Code::PriceChanged
                .because(format!("The total is now {total} ({currency})."))
                .at("expected_total"));
        }
        if request.expires_at.is_some_and(|Moment(expiry)| expiry <= now) {
            return Err(Problem::invalid("expires_at", "must be in the future"));
        }

        Ok(Order {
            id: Uuid::new_v7(Timestamp::from_unix(
                NoContext,
                now.timestamp() as u64,
                now.timestamp_subsec_nanos(),
            )),
            status: OrderStatus::Reserved,
            version: 1,
            customer: request.customer.clone(),
            lines,
            charges,
            total,
            currency: currency.to_owned(),
            shipping_address: request.shipping_address.clone(),
            metadata: request.metadata.clone().unwrap_or_default(),
            customer_metadata: request.customer_metadata.clone().unwrap_or_default(),
            metadata_is_mixed: false,
            expires_at: request
                .expires_at
                .map(|Moment(expiry)| expiry)
                .or(self.expires_after.map(|ttl| now + ttl)),
            confirmed_at: None,
            fulfilled_at: None,
            cancelled_by: None,
            cancel_reason: None,
            created_at: now,
            updated_at: now,
        })
    }

    fn price_lines<'a>(&self, stock: &'a Stock) -> Result<(Vec<Line>, &'a str), Problem> {
        let mut lines = Vec::with_capacity(self.order.lines.len());
        let mut wanted = HashMap::new();
        let mut currency = None;
        for (index, NewLine { sku, quantity: Quantity(quantity) }) in
            self.order.lines.iter().enumerate()
        {
            let refuse = |code: Code, field: &str, detail: String| {
                code.because(detail).at(format!("lines[{index}].{field}"))
            };
            let product = stock.product(sku).ok_or_else(|| {
                refuse(Code::UnknownProduct, "sku", format!("There is no product {sku}."))
            })?;

            let first = *currency.get_or_insert(product.currency.as_str());
            if first != product.currency {
                let detail = format!(
                    "{sku} is priced in {}, and the first line in {first}.",
                    product.currency
                );
                return Err(refuse(Code::MixedCurrencies, "sku", detail));
            }
            // One product may be on several lines.
            let units = wanted
                .entry(product.id)
                .and_modify(|units| *units += quantity)
                .or_insert(*quantity);
            if *units > product.available() {
                let detail = format!(
                    "{sku} has {} available, and {units} were ordered.",
                    product.available()
                );
                return Err(refuse(Code::OutOfStock, "quantity", detail));
            }
            let total = product.price.checked_mul(*quantity).ok_or_else(|| {
                refuse(
                    Code::TotalOutOfRange,
                    "quantity",
                    "The line's total is past 2^63 - 1 minor units.".into(),
                )
            })?;
            let (sku, name) = (product.sku.clone(), product.name.clone());
            lines.push(Line { sku, name, quantity: *quantity, unit_price: product.price, total });
        }
        Ok((lines, currency.expect("a checkout has a line")))
    }
}
