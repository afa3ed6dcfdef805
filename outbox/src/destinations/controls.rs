//! Pausing and resuming.

use outboxd_shared::keywords;
use serde_json::json;
use sqlx::PgTransaction;
use uuid::Uuid;

use super::kind::Kinds;
use super::store::{self, Destination};
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::Result;

keywords! {
    Control { Pause = "pause", Resume = "resume", RetryNow = "retry-now" }
}

pub async fn control(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    kinds: &Kinds,
    id: Uuid,
    control: Control,
) -> Result<Destination> {
    let stored = store::lock(transaction, id).await?;
    let number = stored.number;
    match control {
        Control::Pause => {
            let pause =
                sqlx::query!("SELECT FROM outbox.pause($1, $2)", number, format!("by {}", actor.0));
            pause.execute(&mut **transaction).await?;
        }
        Control::Resume => {
            let resume = sqlx::query!(
                "UPDATE outbox.gates SET paused_at = NULL, pause_reason = NULL WHERE destination = $1",
                number
            );
            resume.execute(&mut **transaction).await?;
            gate::reset_breaker(transaction, number).await?;
        }
        Control::RetryNow => {
            gate::reset_breaker(transaction, number).await?;
            gate::clear_backoff(transaction, number).await?;
        }
    }
    gate::wake_workers(transaction, number).await?;
    audit::record(
        transaction,
        actor,
        &format!("destination.{control}"),
        stored.name(),
        json!({ "id": id }),
    )
    .await?;
    store::load(transaction, id).await?.shown(kinds)
}

/// Pauses every destination, without announcing it. Returns how many there are.
pub async fn pause_all(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    reason: &str,
) -> Result<u64> {
    let pause = sqlx::query!(
        "UPDATE outbox.gates SET paused_at = coalesce(paused_at, now()), pause_reason = coalesce(pause_reason, $1)
         WHERE destination IN (SELECT number FROM outbox.destinations WHERE deleted_at IS NULL)",
        reason
    );
    let count = pause.execute(&mut **transaction).await?.rows_affected();
    audit::record(
        transaction,
        actor,
        "destination.pause",
        "all destinations",
        json!({ "reason": reason, "count": count }),
    )
    .await?;
    Ok(count)
}
