use std::ops::RangeInclusive;

use sqlx::PgConnection;

use outboxd_shared::Result;
use outboxd_shared::input::PastMoment;

/// Sequence numbers that enclose the events published between two times, so that a filter on time scans
/// only its part of an index. An event's time is read a moment before its number is drawn, hence the margin.
pub(crate) async fn seqs_between(
    connection: &mut PgConnection,
    since: Option<PastMoment>,
    until: Option<PastMoment>,
) -> Result<RangeInclusive<i64>> {
    if since.is_none() && until.is_none() {
        return Ok(0..=i64::MAX);
    }
    let bounds = sqlx::query!(
        "SELECT (SELECT seq FROM outbox.events WHERE $1::timestamptz IS NOT NULL
                    AND id < outbox.first_uuid_at($1 - interval '5 s') ORDER BY id DESC LIMIT 1) AS low,
                (SELECT seq FROM outbox.events WHERE $2::timestamptz IS NOT NULL
                    AND id > outbox.first_uuid_at($2 + interval '5 s') ORDER BY id LIMIT 1) AS high",
        since.map(|since| since.0),
        until.map(|until| until.0),
    )
    .fetch_one(connection)
    .await?;
    Ok(bounds.low.unwrap_or(0)..=bounds.high.unwrap_or(i64::MAX))
}
