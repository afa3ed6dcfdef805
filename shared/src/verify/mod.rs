//! Checks the guarantees against the stored data.

use std::time::Duration;

use serde::Serialize;
use sqlx::Connection;

use crate::Result;
use crate::db::Database;

/// The most violations reported for one rule.
const MAX_NAMED: i64 = 100;

#[derive(Serialize)]
pub struct Violation {
    pub guarantee: &'static str,
    /// Names the row, and what is wrong with it.
    pub description: String,
}

/// Reads one snapshot, so it can run beside live traffic. An event older than `history_retention` may
/// have been cleaned up, and is not missed.
pub async fn verify(database: &Database, history_retention: Duration) -> Result<Vec<Violation>> {
    let mut connection = database.connect_for_long_work().await?;
    let mut snapshot =
        connection.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let retention = history_retention.as_secs_f64();
    let found = [
        (
            "G1",
            sqlx::query_file_scalar!("src/verify/orders_match_ledger.sql", MAX_NAMED)
                .fetch_all(&mut *snapshot)
                .await?,
        ),
        (
            "G1",
            sqlx::query_file_scalar!("src/verify/orders_have_events.sql", MAX_NAMED, retention)
                .fetch_all(&mut *snapshot)
                .await?,
        ),
        (
            "G3",
            sqlx::query_file_scalar!("src/verify/stock_matches_ledger.sql", MAX_NAMED)
                .fetch_all(&mut *snapshot)
                .await?,
        ),
        (
            "G4",
            sqlx::query_file_scalar!("src/verify/events_have_deliveries.sql", MAX_NAMED)
                .fetch_all(&mut *snapshot)
                .await?,
        ),
        (
            "G4",
            sqlx::query_file_scalar!("src/verify/held_rows_have_a_head.sql", MAX_NAMED)
                .fetch_all(&mut *snapshot)
                .await?,
        ),
    ];
    let violations = found.into_iter().flat_map(|(guarantee, descriptions)| {
        descriptions
            .into_iter()
            .flatten()
            .map(move |description| Violation { guarantee, description })
    });
    Ok(violations.collect())
}
