//! The register of live workers. A check-in also renews all of that worker's leases.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::PgConnection;
use uuid::Uuid;

use outboxd_shared::{Db, Result};

#[derive(Serialize, JsonSchema)]
pub struct Worker {
    pub id: Uuid,
    /// Host name and process id.
    pub name: String,
    pub version: String,
    /// The kinds of destination that it can send to.
    pub kinds: Vec<String>,
    pub started_at: DateTime<Utc>,
    pub seen_at: DateTime<Utc>,
}

pub async fn check_in(db: &Db, id: Uuid, name: &str, kinds: &[&str]) -> Result<()> {
    let upsert = sqlx::query!(
        "INSERT INTO outbox.workers (id, name, version, kinds) VALUES ($1, $2, $3, $4)
         ON CONFLICT (id) DO UPDATE SET seen_at = now()",
        id,
        name,
        env!("CARGO_PKG_VERSION"),
        kinds as &[&str],
    );
    db.run(async |connection| Ok(upsert.execute(connection).await.map(drop)?)).await
}

pub async fn check_out(db: &Db, id: Uuid) -> Result<()> {
    let delete = sqlx::query!("DELETE FROM outbox.workers WHERE id = $1", id);
    db.run(async |connection| Ok(delete.execute(connection).await.map(drop)?)).await
}

pub(crate) async fn live(connection: &mut PgConnection) -> Result<Vec<Worker>> {
    let workers = sqlx::query_as!(
        Worker,
        "SELECT id, name, version, kinds, started_at, seen_at FROM outbox.workers
         WHERE seen_at > now() - interval '15 s' ORDER BY started_at"
    );
    Ok(workers.fetch_all(connection).await?)
}
