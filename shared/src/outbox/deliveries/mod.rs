//! Deliveries, as an operator sees and changes them.

mod bulk;
mod change;
mod search;
mod show;

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;
use uuid::Uuid;

pub use bulk::{change_matching, count_matching};
pub use change::{Action, change};
pub use show::{Attempt, DeliveryDetail, export, get, list};

use super::events::{EventKey, EventType};
use crate::input::{PastMoment, bounded, checked_text, keywords, label};

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "outbox.delivery_state", rename_all = "lowercase")]
    DeliveryState {
        Pending = "pending",
        Held = "held",
        Delivering = "delivering",
        Delivered = "delivered",
        Failed = "failed",
        Discarded = "discarded",
    }
}

bounded! {
    /// An HTTP or SMTP status.
    Status: 100..=999
}

checked_text! {
    /// A class of error, such as `timeout`.
    ErrorClass: 32, |text| label(text).map(|class| class.to_lowercase())
}

/// A delivery is one event for one destination, and its id says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeliveryId {
    pub(crate) event_seq: i64,
    pub(crate) destination: i32,
}

impl fmt::Display for DeliveryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "dlv_{}_{}", self.event_seq, self.destination)
    }
}

impl FromStr for DeliveryId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let text = text.trim().to_ascii_lowercase();
            let (event_seq, destination) = text.strip_prefix("dlv_")?.split_once('_')?;
            Some(Self {
                event_seq: event_seq.parse().ok()?,
                destination: destination.parse().ok()?,
            })
        };
        parse().ok_or("must be a delivery's id, such as dlv_42_1")
    }
}

impl Serialize for DeliveryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Serialize, ToSchema)]
pub struct Delivery {
    #[schema(value_type = String)]
    pub id: DeliveryId,
    pub event_id: Uuid,
    pub destination_id: Uuid,
    pub destination_name: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub key: Option<String>,
    pub state: DeliveryState,
    pub attempt_count: i32,
    pub published_at: DateTime<Utc>,
    /// When a pending delivery is due.
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub last_attempt_at: Option<DateTime<Utc>>,
    pub last_status: Option<i16>,
    /// The class of the last attempt's error.
    pub last_error: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeliveryFilter {
    pub state: Option<DeliveryState>,
    pub destination: Option<Uuid>,
    #[serde(rename = "type")]
    pub event_type: Option<EventType>,
    pub key: Option<EventKey>,
    pub event: Option<Uuid>,
    pub last_status: Option<Status>,
    pub last_error: Option<ErrorClass>,
    /// Published at or after this time.
    pub since: Option<PastMoment>,
    /// Published before this time.
    pub until: Option<PastMoment>,
}
