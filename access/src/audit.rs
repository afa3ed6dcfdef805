//! The audit log. An entry is written by the transaction that makes the change.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::PgTransaction;

use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Result};

/// Who is acting, as the log will name them.
#[derive(Clone)]
pub struct Actor(pub String);

#[derive(Serialize, JsonSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    pub actor: String,
    /// Such as `destination.pause` or `deliveries.replay`.
    pub action: String,
    /// The name or id of what was changed.
    pub target: String,
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub detail: Value,
}

pub async fn record(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    action: &str,
    target: &str,
    detail: Value,
) -> Result<i64> {
    let insert = sqlx::query_scalar!(
        "INSERT INTO outbox.audit (actor, action, target, detail) VALUES ($1, $2, $3, $4) RETURNING id",
        actor.0,
        action,
        target,
        detail,
    );
    Ok(insert.fetch_one(&mut **transaction).await?)
}

/// Keeps the entry of a long operation true as its batches commit.
pub async fn amend(transaction: &mut PgTransaction<'_>, entry: i64, detail: Value) -> Result<()> {
    sqlx::query!("UPDATE outbox.audit SET detail = $2 WHERE id = $1", entry, detail)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Newest first.
pub async fn list(db: &Db, page: &PageRequest) -> Result<Page<AuditEntry>> {
    let entries = sqlx::query_as!(
        AuditEntry,
        "SELECT id, at, actor, action, target, detail FROM outbox.audit WHERE id < $1 ORDER BY id DESC LIMIT $2",
        page.after()?.unwrap_or(i64::MAX),
        page.rows_to_fetch(),
    );
    let entries = db.run(async |connection| Ok(entries.fetch_all(connection).await?)).await?;
    Ok(page.page(entries, |entry| entry.id.to_string()))
}
