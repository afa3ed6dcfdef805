//! A destination's gate: the row whose lock puts all changes to its queue in one order.

use sqlx::PgTransaction;
use uuid::Uuid;

use super::store::{self, Stored};
use crate::Result;

/// Returns whether the destination exists and is not deleted.
pub(crate) async fn lock(transaction: &mut PgTransaction<'_>, destination: i32) -> Result<bool> {
    sqlx::query!("SELECT FROM outbox.gates WHERE destination = $1 FOR NO KEY UPDATE", destination)
        .execute(&mut **transaction)
        .await?;
    let live = sqlx::query!(
        "SELECT id FROM outbox.destinations WHERE number = $1 AND deleted_at IS NULL",
        destination
    );
    Ok(live.fetch_optional(&mut **transaction).await?.is_some())
}

pub(super) async fn lock_and_load(transaction: &mut PgTransaction<'_>, id: Uuid) -> Result<Stored> {
    let number = store::number_of(transaction, id).await?;
    lock(transaction, number).await?;
    store::load(transaction, id).await
}

pub(crate) async fn reset_breaker(
    transaction: &mut PgTransaction<'_>,
    destination: i32,
) -> Result<()> {
    sqlx::query!("SELECT FROM outbox.reset_breaker($1)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Makes waiting retries due: the first of them now, and the rest as workers come by.
pub(super) async fn clear_backoff(
    transaction: &mut PgTransaction<'_>,
    destination: i32,
) -> Result<()> {
    sqlx::query!(
        "UPDATE outbox.gates SET backoff_cleared_at = clock_timestamp() WHERE destination = $1",
        destination
    )
    .execute(&mut **transaction)
    .await?;
    sqlx::query!("SELECT FROM outbox.clear_backoff($1)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Has every worker look at the destination as soon as this commits. Operators are few, so unlike
/// publishers they need not wait for the doorbell to be free.
pub(crate) async fn ring(transaction: &mut PgTransaction<'_>, destination: i32) -> Result<()> {
    sqlx::query!("SELECT FROM pg_notify('outboxd', $1::int::text)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}
