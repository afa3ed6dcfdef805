//! Testing a destination with a sample event, outside the queue.

use std::time::Instant;

use chrono::Utc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::kind::Kinds;
use super::outlet::Outlet;
use super::store;
use crate::events::EventType;
use crate::{DeliveryId, Message, Outcome, Verdict};
use outboxd_shared::{Db, Result};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// Only render the sample.
    #[serde(default)]
    pub dry_run: bool,
    /// `outboxd.test` when left out, so that no receiver acts on it.
    #[serde(rename = "type")]
    pub event_type: Option<EventType>,
    /// The built-in sample when left out.
    pub data: Option<Box<RawValue>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct TrialResult {
    /// Whether the sample was accepted or, in a dry run, rendered.
    pub success: bool,
    /// What is sent, with secrets masked.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub rendered: Option<Value>,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub response: Option<String>,
    pub duration_ms: Option<u64>,
}

/// Works while the destination is paused or down, and leaves no delivery behind. `usual_data` is the JSON
/// to send if the trial has none.
pub async fn trial(
    db: &Db,
    kinds: &Kinds,
    id: Uuid,
    trial: &Trial,
    usual_data: &str,
) -> Result<TrialResult> {
    let number = db.run(async |connection| store::number_of(connection, id).await).await?;
    let outlet = Outlet::load(db, kinds, number).await?;
    let message = Message {
        delivery_id: DeliveryId { event_seq: 0, destination: number },
        event_id: Uuid::now_v7(),
        event_type: trial.event_type.as_deref().unwrap_or("outboxd.test").to_owned(),
        key: Some("test".into()),
        timestamp: Utc::now(),
        data: trial.data.as_ref().map_or(usual_data.trim(), |data| data.get()).to_owned(),
    };
    let began = Instant::now();
    let (rendered, outcome) = match outlet.preview(&message) {
        Ok(rendered) if trial.dry_run => {
            return Ok(TrialResult {
                success: true,
                rendered: Some(rendered),
                ..TrialResult::default()
            });
        }
        Ok(rendered) => (Some(rendered), outlet.send(&[message]).await.remove(0)),
        Err(reason) => (None, Outcome::unrenderable(&reason)),
    };
    Ok(TrialResult {
        success: outcome.verdict == Verdict::Delivered,
        duration_ms: rendered.is_some().then(|| began.elapsed().as_millis() as u64),
        rendered,
        status: outcome.status,
        error: outcome.error.map(str::to_owned),
        response: outcome.response,
    })
}
