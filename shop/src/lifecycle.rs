//! The steps that an order can take, as pure decisions.

use std::time::Duration;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::order::OrderStatus::{Cancelled, Confirmed, Fulfilled, Reserved};
use crate::order::{Amount, CancelledBy, Order, Reason};
use crate::stock::Movement;
use outboxd_shared::input::{JsonObject, Moment};
use outboxd_shared::{Code, Problem};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirm {
    /// What was paid. Any other total is refused as `total_mismatch`.
    expected_total: Option<Amount>,
    /// Merged into the order's metadata.
    metadata: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fulfill {
    /// Merged into the order's metadata.
    metadata: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    reason: Option<Reason>,
    /// Merged into the order's `metadata` or, from an order's token, its `customer_metadata`.
    metadata: Option<JsonObject>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extend {
    /// Left out, the reservation lasts at least its usual time from now.
    expires_at: Option<Moment>,
    /// Merged into the order's metadata.
    metadata: Option<JsonObject>,
}

pub enum Step {
    Confirm(Confirm),
    Fulfill(Fulfill),
    Cancel(Cancel, CancelledBy),
    /// With the usual time of a reservation.
    Extend(Extend, Duration),
    Expire,
}

/// A step that changed an order.
pub(crate) struct Taken {
    pub order: Order,
    pub event_type: &'static str,
    pub movement: Option<Movement>,
}

impl Step {
    pub(crate) fn moves_stock(&self) -> bool {
        matches!(self, Self::Fulfill(_) | Self::Cancel(..) | Self::Expire)
    }

    /// Whether it comes from an order's token, which anyone can get.
    pub(crate) fn is_public(&self) -> bool {
        matches!(self, Self::Cancel(_, CancelledBy::Customer))
    }

    /// `None` when there is nothing to do, because the order has already taken this step.
    pub(crate) fn decide(
        &self,
        before: &Order,
        now: DateTime<Utc>,
    ) -> Result<Option<Taken>, Problem> {
        let mut order = Order { version: before.version + 1, updated_at: now, ..before.clone() };
        let (event_type, movement, metadata) = match (self, before.status) {
            (Self::Confirm(confirm), Reserved | Confirmed | Fulfilled) => {
                if confirm.expected_total.is_some_and(|paid| paid.get() != order.total) {
                    let detail =
                        format!("The order's total is {} ({}).", order.total, order.currency);
                    return Err(Code::TotalMismatch.because(detail).at("expected_total"));
                }
                if before.status != Reserved {
                    return Ok(None);
                }
                (order.status, order.confirmed_at, order.expires_at) = (Confirmed, Some(now), None);
                ("order.confirmed", None, &confirm.metadata)
            }
            (Self::Fulfill(fulfill), Confirmed) => {
                (order.status, order.fulfilled_at) = (Fulfilled, Some(now));
                ("order.fulfilled", Some(Movement::Ship), &fulfill.metadata)
            }
            (Self::Cancel(cancel, by), Reserved)
            | (Self::Cancel(cancel, by @ CancelledBy::Shop), Confirmed) => {
                order.cancel(*by, cancel.reason.clone());
                ("order.cancelled", Some(Movement::Release), &cancel.metadata)
            }
            (Self::Extend(extend, usual), Reserved) => {
                order.expires_at = match extend.expires_at {
                    Some(Moment(expiry)) if expiry <= now => {
                        return Err(Problem::invalid("expires_at", "must be in the future"));
                    }
                    Some(Moment(expiry)) => Some(expiry),
                    None => before.expires_at.map(|expiry| expiry.max(now + *usual)),
                };
                if order.expires_at == before.expires_at {
                    return Ok(None);
                }
                ("order.extended", None, &extend.metadata)
            }
            (Self::Expire, Reserved) if before.expires_at.is_some_and(|expiry| expiry <= now) => {
                order.cancel(CancelledBy::Expiry, "expired".parse().ok());
                ("order.cancelled", Some(Movement::Release), &None)
            }
            (Self::Fulfill(_), Fulfilled) | (Self::Cancel(..), Cancelled) | (Self::Expire, _) => {
                return Ok(None);
            }
            (_, Cancelled) if before.cancelled_by == Some(CancelledBy::Expiry) => {
                return Err(Code::OrderExpired.because(
                    "The reservation expired and its stock was released. Refund any payment.",
                ));
            }
            (_, status) => {
                return Err(Code::InvalidTransition.because(format!("The order is {status}.")));
            }
        };
        if std::mem::take(&mut order.metadata_is_mixed) {
            order.metadata.remove_equal(&order.customer_metadata);
        }
        match metadata {
            Some(more) if self.is_public() => add_metadata(&mut order.customer_metadata, more)?,
            Some(more) => add_metadata(&mut order.metadata, more)?,
            None => {}
        }
        Ok(Some(Taken { order, event_type, movement }))
    }
}

pub(crate) fn add_metadata(metadata: &mut JsonObject, more: &JsonObject) -> Result<(), Problem> {
    *metadata = metadata.merged(more).map_err(|detail| Problem::invalid("metadata", detail))?;
    Ok(())
}

impl Order {
    fn cancel(&mut self, by: CancelledBy, reason: Option<Reason>) {
        (self.status, self.expires_at, self.cancelled_by, self.cancel_reason) =
            (Cancelled, None, Some(by), reason);
    }
}
