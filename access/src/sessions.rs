//! Console sessions. One lasts twelve hours, and no longer than the key that opened it.

use crate::keys::ApiKey;
use crate::{Role, token};
use outboxd_shared::{Db, Result};

/// Returns the session's token.
pub async fn open(db: &Db, key: &ApiKey) -> Result<String> {
    let token = token::generate("");
    let insert = sqlx::query!(
        "INSERT INTO outbox.console_sessions VALUES ($1, $2, now() + interval '12 hours')",
        token::hash(&token),
        key.id
    );
    db.run(async |connection| Ok(insert.execute(connection).await?)).await?;
    Ok(token)
}

pub async fn find(db: &Db, token: &str) -> Result<Option<ApiKey>> {
    let key = sqlx::query_as!(
        ApiKey,
        r#"SELECT k.id, k.name, k.role AS "role: Role", k.created_at, k.revoked_at
           FROM outbox.console_sessions s JOIN outbox.api_keys k ON k.id = s.api_key
           WHERE s.token_hash = $1 AND s.expires_at > now() AND k.revoked_at IS NULL"#,
        token::hash(token),
    );
    db.run(async |connection| Ok(key.fetch_optional(connection).await?)).await
}

pub async fn close(db: &Db, token: &str) -> Result<()> {
    let delete = sqlx::query!(
        "DELETE FROM outbox.console_sessions WHERE token_hash = $1",
        token::hash(token)
    );
    db.run(async |connection| Ok(delete.execute(connection).await.map(drop)?)).await
}

pub async fn remove_expired(db: &Db) -> Result<()> {
    let delete = sqlx::query!("DELETE FROM outbox.console_sessions WHERE expires_at < now()");
    db.run(async |connection| Ok(delete.execute(connection).await.map(drop)?)).await
}
