//! Stock that arrives, or is written off.

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::products::{LedgerEntry, Sku};
use super::stock::Stock;
use super::{Locking, begin};
use crate::db::Writes;
use crate::idempotency::{Answer, Answers, Keyed, Outcome};
use crate::input::{bounded, checked_text, label};
use crate::{Code, Problem, Result};

bounded! {
    /// Units to add or, when negative, to remove.
    Delta: -i64::MAX..=i64::MAX
}

checked_text! {
    /// Why the stock changed.
    AdjustmentReason: 500, label
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAdjustment {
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

    /// The product's `on_hand` and `reserved` after this adjustment.
    fn decide(&self, stock: &Stock) -> Result<(i64, i64), Problem> {
        let product = stock.product(&self.sku).ok_or_else(|| Problem::not_found("product"))?;
        match product.on_hand.checked_add(self.change.delta.get()) {
            Some(on_hand) if on_hand >= product.reserved => Ok((on_hand, product.reserved)),
            _ => {
                let detail = format!(
                    "{} has {} on hand, of which {} are reserved.",
                    self.sku, product.on_hand, product.reserved
                );
                Err(Code::StockOutOfRange.because(detail).at("delta"))
            }
        }
    }
}

/// The new ledger entry, and the stock after it.
#[derive(Serialize, ToSchema)]
pub struct Adjusted {
    #[serde(flatten)]
    entry: LedgerEntry,
    on_hand: i64,
    reserved: i64,
    available: i64,
}

pub async fn adjust_stock(
    connection: &mut PgConnection,
    requests: &[Keyed<Adjustment>],
    locking: Locking,
) -> Result<Vec<Outcome>> {
    let mut transaction = begin(connection).await?;
    let mut answers = Answers::claim(&mut transaction, requests).await?;
    let adjustments = answers.fresh(requests);
    let mut stock =
        Stock::lock(&mut transaction, adjustments.iter().map(|(_, each)| &each.sku), locking)
            .await?;

    for (position, adjustment) in adjustments {
        if stock.is_busy([&adjustment.sku].into_iter()) {
            continue;
        }
        match adjustment.decide(&stock) {
            Ok((on_hand, reserved)) => {
                let entry = stock.adjust(
                    &adjustment.sku,
                    adjustment.change.delta.get(),
                    &adjustment.change.reason,
                )?;
                answers.set(
                    position,
                    Answer::new(
                        201,
                        &Adjusted { entry, on_hand, reserved, available: on_hand - reserved },
                    ),
                );
            }
            Err(refusal) => answers.set(position, refusal),
        }
    }

    let mut writes = Writes::default();
    stock.save(&mut writes);
    answers.store(&mut writes);
    writes.send(&mut transaction).await?;
    transaction.commit().await?;
    Ok(answers.into_outcomes())
}
