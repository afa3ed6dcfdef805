//! Testing a destination with a sample event, outside the queue.

use std::time::Instant;

use chrono::Utc;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Message, Response, Sent, Transports, store};
use crate::outbox::deliveries::DeliveryId;
use crate::outbox::events::EventType;
use crate::{Db, Result};

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// Only render the sample.
    #[serde(default)]
    pub dry_run: bool,
    /// `outboxd.test` when left out, so that no receiver acts on it.
    #[serde(rename = "type")]
    pub event_type: Option<EventType>,
    /// A sample order when left out.
    #[schema(value_type = Value, required = false)]
    pub data: Option<Box<RawValue>>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct TrialResult {
    /// Whether the sample was accepted or, in a dry run, rendered.
    pub success: bool,
    /// What is sent, with secrets masked.
    #[schema(value_type = Option<Object>)]
    pub rendered: Option<Value>,
    pub status: Option<u16>,
    pub error: Option<&'static str>,
    pub response: Option<String>,
    pub duration_ms: Option<u64>,
}

/// Works while the destination is paused or down, and leaves no delivery behind.
pub async fn trial(
    db: &Db,
    transports: &Transports,
    id: Uuid,
    trial: &Trial,
) -> Result<TrialResult> {
    let number = db.run(async |connection| store::number_of(connection, id).await).await?;
    let route = store::route(db, number, transports).await?;
    let message = Message {
        delivery_id: DeliveryId { event_seq: 0, destination: number },
        event_id: Uuid::now_v7(),
        event_type: trial.event_type.as_deref().unwrap_or("outboxd.test").to_owned(),
        key: Some("test".into()),
        timestamp: Utc::now(),
        data: trial
            .data
            .as_ref()
            .map_or(include_str!("sample.json").trim(), |data| data.get())
            .to_owned(),
    };
    let began = Instant::now();
    let (rendered, sent) = match route.sender.preview(&message) {
        Ok(rendered) if trial.dry_run => {
            return Ok(TrialResult {
                success: true,
                rendered: Some(rendered),
                ..TrialResult::default()
            });
        }
        Ok(rendered) => {
            (Some(rendered), route.sender.send(&message, route.options.timeout()).await)
        }
        Err(reason) => (None, Sent::unrenderable(&reason)),
    };
    Ok(TrialResult {
        success: sent.response == Response::Accepted,
        duration_ms: rendered.is_some().then(|| began.elapsed().as_millis() as u64),
        rendered,
        status: sent.status,
        error: sent.error,
        response: sent.text,
    })
}
