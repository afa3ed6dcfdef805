use serde::Serialize;
use sqlx::PgTransaction;
use uuid::Uuid;

/// Publishes an event in your own transaction, and returns its id. The event exists if and only if that
/// transaction commits. Events with the same `key` are delivered in order.
///
/// This calls the SQL function `outbox.publish`, so the database role needs only the grants on that.
///
/// # Errors
///
/// A bad type or key, or data of over 1 MiB, is the database error `22023`, which aborts the transaction.
/// Data that cannot be written as JSON is [`sqlx::Error::Encode`], and nothing is sent.
pub async fn publish(
    transaction: &mut PgTransaction<'_>,
    event_type: &str,
    data: &(impl Serialize + ?Sized),
    key: Option<&str>,
) -> sqlx::Result<Uuid> {
    // As text, because sqlx's `Json` is `jsonb`, which would reorder the members.
    let data = serde_json::to_string(data).map_err(|error| sqlx::Error::Encode(error.into()))?;
    let id = sqlx::query_scalar!(
        r#"SELECT outbox.publish($1, $2::text::json, $3) AS "id!""#,
        event_type,
        data,
        key
    );
    id.fetch_one(&mut **transaction).await
}
