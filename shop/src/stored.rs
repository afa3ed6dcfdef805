//! From a row of the orders table to an `Order`.

use chrono::{DateTime, Utc};
use outboxd_shared::input::JsonObject;
use outboxd_shared::{Error, Result};
use serde::Deserialize;
use uuid::Uuid;

use crate::order::{Order, OrderStatus};

/// What the upgrade found in the events of an order of 0.1.0, whose document lacks these fields.
#[derive(Deserialize)]
struct Recovered {
    confirmed_at: Option<DateTime<Utc>>,
    customer_metadata: Option<JsonObject>,
}

pub(crate) fn read(id: Uuid, document: &str, recovered: Option<&str>) -> Result<Order> {
    // Only the position, since serde's message may quote the customer's data.
    let unreadable = |error: serde_json::Error| {
        let (line, column) = (error.line(), error.column());
        Error::Inconsistent(format!("order {id} cannot be read, at line {line}, column {column}"))
    };
    let mut order: Order = serde_json::from_str(document).map_err(unreadable)?;
    if let Some(recovered) = recovered {
        let recovered: Recovered = serde_json::from_str(recovered).map_err(unreadable)?;
        order.confirmed_at = recovered.confirmed_at;
        order.customer_metadata = recovered.customer_metadata.unwrap_or_default();
        order.metadata_is_mixed = true;
    }
    // In 0.1.0, the step that gave an order its status was also its last change.
    match order.status {
        OrderStatus::Confirmed => _ = order.confirmed_at.get_or_insert(order.updated_at),
        OrderStatus::Fulfilled => _ = order.fulfilled_at.get_or_insert(order.updated_at),
        OrderStatus::Reserved | OrderStatus::Cancelled => {}
    }
    Ok(order)
}
