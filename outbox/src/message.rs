use chrono::{DateTime, Utc};
use uuid::Uuid;

use crate::DeliveryId;

/// An event, on its way to one destination.
pub struct Message {
    pub delivery_id: DeliveryId,
    pub event_id: Uuid,
    pub event_type: String,
    pub key: Option<String>,
    pub timestamp: DateTime<Utc>,
    /// JSON, as it was published.
    pub data: String,
}
