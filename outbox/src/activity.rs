//! Attempts over time.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use outboxd_shared::{Db, Result};

pub struct Bucket {
    pub start: DateTime<Utc>,
    pub succeeded: i64,
    pub failed: i64,
    /// The mean over all attempts, if there were any.
    pub latency_ms: Option<f64>,
}

/// The last `count` buckets of `minutes` each, oldest first. Two days are kept.
pub async fn series(
    db: &Db,
    destination: Option<Uuid>,
    minutes: i32,
    count: i32,
) -> Result<Vec<Bucket>> {
    let buckets = sqlx::query_as!(
        Bucket,
        r#"SELECT start AS "start!", coalesce(succeeded, 0)::bigint AS "succeeded!", coalesce(failed, 0)::bigint AS "failed!",
                  (duration_ms / nullif(succeeded + failed, 0))::float8 AS latency_ms
           FROM make_interval(mins => $2) width, generate_series($3::int - 1, 0, -1) age,
                LATERAL (SELECT date_bin(width, now(), 'epoch') - age * width AS start) bucket,
                LATERAL (SELECT sum(succeeded) AS succeeded, sum(failed) AS failed, sum(duration_ms) AS duration_ms
                         FROM outbox.activity WHERE minute >= start AND minute < start + width
                           AND ($1::uuid IS NULL OR destination = (SELECT number FROM outbox.destinations WHERE id = $1))) sums
           ORDER BY start"#,
        destination,
        minutes,
        count,
    );
    db.browse(async |transaction| Ok(buckets.fetch_all(&mut **transaction).await?)).await
}
