//! Stock that arrives, or is written off.

use outboxd_shared::{bounded, checked_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use crate::locking::{Locking, begin};
use crate::products::{LedgerEntry, Sku};
use crate::stock::Stock;
use outboxd_shared::db::Writes;
use outboxd_shared::idempotency::{Keyed, Keys, Uncommitted};
use outboxd_shared::input::label;
use outboxd_shared::{Code, Problem, Result};

bounded! {
    /// Units to add or, when negative, to remove.
    Delta: -i64::MAX..=i64::MAX
}

checked_text! {
    /// Why the stock changed.
    AdjustmentReason: 500, label
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAdjustment {
    #[schemars(extend("not" = { "const": 0 }))]
    delta: Delta,
    reason: AdjustmentReason,
}

pub struct Adjustment {
    sku: Sku,
    change: NewAdjustment,
}

impl Adjustment {
    pub fn new(sku: Sku, change: NewAdjustment) -> Result<Self, Problem> {
        if change.delta.get() == 0 {
            Err(Problem::invalid("delta", "must not be 0"))
        } else {
            Ok(Self { sku, change })
        }
    }

    fn apply(&self, stock: &mut Stock) -> Result<Adjusted> {
        let (sku, delta) = (&self.sku, self.change.delta.get());
        stock.require_locked([sku])?;
        let product = stock.product(sku).ok_or_else(|| Problem::not_found("product"))?;
        let (before, reserved) = (product.on_hand, product.reserved);
        let on_hand = before.checked_add(delta).filter(|on_hand| *on_hand >= reserved);
        let on_hand = on_hand.ok_or_else(|| {
            let detail = format!("{sku} has {before} on hand, of which {reserved} are reserved.");
            Code::StockOutOfRange.because(detail).at("delta")
        })?;
        let entry = stock.adjust(sku, delta, &self.change.reason)?;
        Ok(Adjusted { entry, on_hand, reserved, available: on_hand - reserved })
    }
}

/// The new ledger entry, and the stock after it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Adjusted {
    #[serde(flatten)]
    pub entry: LedgerEntry,
    pub on_hand: i64,
    pub reserved: i64,
    pub available: i64,
}

pub async fn adjust_stock<'c>(
    connection: &'c mut PgConnection,
    requests: &[Keyed<Adjustment>],
    locking: Locking,
) -> Result<Uncommitted<'c, Adjusted>> {
    let mut transaction = begin(connection).await?;
    let (keys, adjustments) = Keys::claim(&mut transaction, requests).await?;
    let skus = adjustments.iter().map(|adjustment| &adjustment.sku);
    let mut stock = Stock::lock(&mut transaction, skus, locking).await?;

    let answers = keys.answer(adjustments.iter().map(|adjustment| adjustment.apply(&mut stock)))?;

    let mut writes = Writes::default();
    stock.save(&mut writes);
    Ok(Uncommitted::new(transaction, writes, answers))
}
