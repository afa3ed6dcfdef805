use chrono::{DateTime, Utc};

use crate::{Db, Result};

const BATCH: i64 = 1000;

/// Forgets the keys that were first used before `cutoff`, and returns how many they were.
pub async fn remove_before(db: &Db, cutoff: DateTime<Utc>) -> Result<u64> {
    let mut removed = 0;
    loop {
        let delete = sqlx::query!(
            "DELETE FROM outbox.idempotency_keys WHERE ctid = ANY (ARRAY(
                 SELECT ctid FROM outbox.idempotency_keys WHERE created_at < $1 ORDER BY created_at LIMIT $2 FOR UPDATE SKIP LOCKED))",
            cutoff,
            BATCH,
        );
        match db
            .run(async |connection| Ok(delete.execute(connection).await?.rows_affected()))
            .await?
        {
            0 => return Ok(removed),
            batch => removed += batch,
        }
    }
}
