//! Checks the shop's guarantees against the stored data.

use std::time::Duration;

use outboxd_outbox::verify::{MAX_NAMED, Violation};
use outboxd_shared::Result;
use sqlx::{PgConnection, query_file_scalar};

/// An event older than `history_retention` may have been cleaned up, and is not missed.
pub async fn violations(
    snapshot: &mut PgConnection,
    history_retention: Duration,
) -> Result<impl Iterator<Item = Violation> + use<>> {
    let retention = history_retention.as_secs_f64();
    let ledger = query_file_scalar!("src/verify/orders_match_ledger.sql", MAX_NAMED);
    let events = query_file_scalar!("src/verify/orders_have_events.sql", MAX_NAMED, retention);
    let stock = query_file_scalar!("src/verify/stock_matches_ledger.sql", MAX_NAMED);
    Ok(Violation::of("G1", ledger.fetch_all(&mut *snapshot).await?)
        .chain(Violation::of("G1", events.fetch_all(&mut *snapshot).await?))
        .chain(Violation::of("G3", stock.fetch_all(snapshot).await?)))
}
