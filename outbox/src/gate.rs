//! A destination's gate is its row in `outbox.gates`. Everyone but publishers locks that row before changing
//! the destination's deliveries, so such changes happen one at a time. It also holds the pause, the breaker
//! and the rate limit.

use sqlx::PgTransaction;

use outboxd_shared::Result;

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

pub(crate) async fn reset_breaker(
    transaction: &mut PgTransaction<'_>,
    destination: i32,
) -> Result<()> {
    sqlx::query!("SELECT FROM outbox.reset_breaker($1)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Makes waiting retries due: the first of them now, and the rest as workers come by. This is an operator's
/// word, so it also overrules the waits and the slower pace that the receiver has asked for.
pub(crate) async fn clear_backoff(
    transaction: &mut PgTransaction<'_>,
    destination: i32,
) -> Result<()> {
    sqlx::query!(
        "UPDATE outbox.gates SET backoff_cleared_at = clock_timestamp(), overruled_at = clock_timestamp(), slowed_at = NULL
         WHERE destination = $1",
        destination
    )
    .execute(&mut **transaction)
    .await?;
    sqlx::query!("SELECT FROM outbox.clear_backoff($1)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Has every worker look at the destination as soon as this commits. Call it after any change that can make
/// a delivery due, or no worker will know.
pub(crate) async fn wake_workers(
    transaction: &mut PgTransaction<'_>,
    destination: i32,
) -> Result<()> {
    sqlx::query!("SELECT FROM outbox.wake_workers($1)", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}
