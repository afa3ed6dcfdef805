//! Deliveries, as an operator sees and changes them.

mod batches;
mod bulk;
mod change;
mod count;
mod moment;
mod resend;
mod search;
mod show;
mod shown;

use chrono::{DateTime, Utc};
use outboxd_shared::{bounded, checked_text, keywords};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use bulk::change_matching;
pub use change::{Action, Change};
pub use count::{Tally, count_matching, count_named, count_to_ask};
pub use show::{Attempt, DeliveryDetail, export, get, list};
pub use shown::Shown;

use crate::DeliveryId;
use crate::events::{EventKey, EventType};
use outboxd_shared::input::{PastMoment, label};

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

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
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

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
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
