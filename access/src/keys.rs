//! API keys.

use std::time::Duration;

use chrono::{DateTime, Utc};
use outboxd_shared::checked_text;
use serde::Serialize;
use serde_json::json;
use sqlx::PgTransaction;
use uuid::Uuid;

use crate::audit::{self, Actor};
use crate::{Role, token};
use outboxd_shared::input::label;
use outboxd_shared::{Code, Db, Problem, Result};

/// How long a server may go on trusting a key that it has looked up.
pub const TRUSTED_FOR: Duration = Duration::from_secs(1);

checked_text! {
    /// Who or what holds the key.
    KeyName: 100, label
}

#[derive(Clone, Serialize)]
pub struct ApiKey {
    pub id: Uuid,
    pub name: String,
    pub role: Role,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl ApiKey {
    pub fn actor(&self) -> Actor {
        Actor(format!("{} (key {})", self.name, &self.id.to_string()[..8]))
    }
}

/// Returns the token, which is not stored and cannot be shown again.
pub async fn create(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    name: &KeyName,
    role: Role,
) -> Result<String> {
    let token = token::generate(&format!("obx_{role}_"));
    let id = sqlx::query_scalar!(
        "INSERT INTO outbox.api_keys (name, role, token_hash) VALUES ($1, $2, $3) RETURNING id",
        &**name,
        role as Role,
        token::hash(&token),
    )
    .fetch_one(&mut **transaction)
    .await?;
    audit::record(transaction, actor, "key.create", name, json!({ "id": id, "role": role }))
        .await?;
    Ok(token)
}

/// Creates an admin key if the database has never had one.
pub async fn create_first_admin(db: &Db, actor: &Actor) -> Result<Option<String>> {
    db.transaction(async |transaction| {
        // The lock makes servers that start together take turns, so that only one creates the key.
        sqlx::query!("SELECT FROM pg_advisory_xact_lock(hashtext('outboxd'), 1)")
            .execute(&mut **transaction)
            .await?;
        let admin = sqlx::query!("SELECT id FROM outbox.api_keys WHERE role = 'admin' LIMIT 1");
        if admin.fetch_optional(&mut **transaction).await?.is_some() {
            return Ok(None);
        }
        create(transaction, actor, &KeyName("first admin".into()), Role::Admin).await.map(Some)
    })
    .await
}

pub async fn list(db: &Db) -> Result<Vec<ApiKey>> {
    let keys = sqlx::query_as!(
        ApiKey,
        r#"SELECT id, name, role AS "role: Role", created_at, revoked_at FROM outbox.api_keys ORDER BY created_at"#
    );
    db.run(async |connection| Ok(keys.fetch_all(connection).await?)).await
}

/// Revokes the key that has this id, name or token. Its console sessions end with it.
pub async fn revoke(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    which: &str,
) -> Result<ApiKey> {
    let which = which.trim();
    let mut revoked = sqlx::query_as!(
        ApiKey,
        r#"UPDATE outbox.api_keys SET revoked_at = now()
           WHERE revoked_at IS NULL AND (id::text = lower($1) OR lower(name) = lower($1) OR token_hash = $2)
           RETURNING id, name, role AS "role: Role", created_at, revoked_at"#,
        which,
        token::hash(which),
    )
    .fetch_all(&mut **transaction)
    .await?;
    let key = revoked.pop().ok_or_else(|| Problem::not_found("active key"))?;
    if !revoked.is_empty() {
        return Err(Code::InvalidState
            .because("Several keys have this name. Give the id of one.")
            .into());
    }
    audit::record(
        transaction,
        actor,
        "key.revoke",
        &key.name,
        json!({ "id": key.id, "role": key.role }),
    )
    .await?;
    Ok(key)
}

pub async fn authenticate(db: &Db, token: &str) -> Result<Option<ApiKey>> {
    let key = sqlx::query_as!(
        ApiKey,
        r#"SELECT id, name, role AS "role: Role", created_at, revoked_at FROM outbox.api_keys
           WHERE token_hash = $1 AND revoked_at IS NULL"#,
        token::hash(token.trim()),
    );
    db.run(async |connection| Ok(key.fetch_optional(connection).await?)).await
}
