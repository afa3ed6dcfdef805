//! Checks the outbox's guarantee against the stored data.

use outboxd_shared::Result;
use sqlx::{PgConnection, query_file_scalar};

/// The most violations reported for one rule.
pub const MAX_NAMED: i64 = 100;

pub struct Violation {
    pub guarantee: &'static str,
    /// Names the row, and what is wrong with it.
    pub description: String,
}

impl Violation {
    pub fn of(guarantee: &'static str, rows: Vec<Option<String>>) -> impl Iterator<Item = Self> {
        rows.into_iter().flatten().map(move |description| Self { guarantee, description })
    }
}

pub async fn violations(
    snapshot: &mut PgConnection,
) -> Result<impl Iterator<Item = Violation> + use<>> {
    let deliveries = query_file_scalar!("src/verify/events_have_deliveries.sql", MAX_NAMED);
    let held = query_file_scalar!("src/verify/held_rows_have_a_head.sql", MAX_NAMED);
    Ok(Violation::of("G4", deliveries.fetch_all(&mut *snapshot).await?)
        .chain(Violation::of("G4", held.fetch_all(snapshot).await?)))
}
