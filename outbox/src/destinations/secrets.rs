//! The secrets that messages are signed with, in the form of the Standard Webhooks specification.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outboxd_shared::Result;
use sqlx::{PgConnection, PgTransaction};

const PREFIX: &str = "whsec_";

pub struct SigningSecret {
    pub key: Vec<u8>,
    /// Of a secret that has been rotated out.
    pub expires_at: Option<Instant>,
}

/// Returns the new secret. The one before it stays in use for 24 hours.
pub(super) async fn add(transaction: &mut PgTransaction<'_>, destination: i32) -> Result<String> {
    remove_from_answer(transaction, destination).await?;
    let secret = format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
    let insert = sqlx::query!(
        "WITH retired AS (UPDATE outbox.signing_secrets SET expires_at = now() + interval '24 hours'
                          WHERE destination = $1 AND expires_at IS NULL)
         INSERT INTO outbox.signing_secrets (destination, secret) VALUES ($1, $2)",
        destination,
        secret
    );
    insert.execute(&mut **transaction).await?;
    Ok(secret)
}

pub(super) async fn erase(transaction: &mut PgTransaction<'_>, destination: i32) -> Result<()> {
    remove_from_answer(transaction, destination).await?;
    sqlx::query!("DELETE FROM outbox.signing_secrets WHERE destination = $1", destination)
        .execute(&mut **transaction)
        .await?;
    Ok(())
}

/// Takes the current secret out of the answer that showed it, if that was stored under an `Idempotency-Key`.
/// The rest of the answer stays, so that a repeat of the request still does nothing.
async fn remove_from_answer(transaction: &mut PgTransaction<'_>, destination: i32) -> Result<()> {
    // One transaction wrote both rows, so they have the same time.
    let update = sqlx::query!(
        r#"UPDATE outbox.idempotency_keys k SET body = overlay(k.body PLACING '' FROM position(member IN k.body) FOR length(member))
           FROM outbox.signing_secrets s, convert_to(',"secret":"' || s.secret || '"', 'UTF8') member
           WHERE s.destination = $1 AND s.expires_at IS NULL
             AND k.created_at = ANY (ARRAY[s.created_at]) AND position(member IN k.body) > 0"#,
        destination
    );
    update.execute(&mut **transaction).await?;
    Ok(())
}

/// Newest first.
pub(super) async fn in_use(
    connection: &mut PgConnection,
    destination: i32,
) -> Result<Vec<SigningSecret>> {
    let rows = sqlx::query!(
        "SELECT secret, date_part('epoch', expires_at - now()) AS seconds_left FROM outbox.signing_secrets
         WHERE destination = $1 AND (expires_at IS NULL OR expires_at > now()) ORDER BY expires_at DESC LIMIT 10",
        destination
    );
    let secrets = rows.fetch_all(connection).await?.into_iter().filter_map(|row| {
        Some(SigningSecret {
            key: BASE64_STANDARD.decode(row.secret.strip_prefix(PREFIX)?).ok()?,
            expires_at: row.seconds_left.map(|left| Instant::now() + Duration::from_secs_f64(left)),
        })
    });
    Ok(secrets.collect())
}
