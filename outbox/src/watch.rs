//! Finding out which destinations have work. Polling alone finds all of it. To be quicker, the first publisher
//! after each poll "rings the doorbell": it sends a NOTIFY that names its destinations.

use std::time::Duration;

use sqlx::PgExecutor;
use sqlx::postgres::PgListener;
use tokio::time::timeout;

use outboxd_shared::Result;
use outboxd_shared::db::{Database, in_time};

/// One connection that both listens and polls, so that each poll also proves the listener alive.
/// After any error, make a new one.
pub struct Watch(PgListener);

impl Watch {
    pub async fn connect(database: &Database) -> Result<Self> {
        database.listen("outboxd").await.map(Self)
    }

    /// Whether the server allows two-phase commit. `outbox.publish` then never rings.
    pub async fn has_silent_publishers(&mut self) -> Result<bool> {
        let allows = sqlx::query_scalar!(
            r#"SELECT current_setting('max_prepared_transactions') <> '0' AS "allows!""#
        );
        in_time(allows.fetch_one(&mut self.0)).await
    }

    /// The destinations of these kinds that have work for a worker. This also resets the doorbell.
    pub async fn poll(&mut self, kinds: &[&str]) -> Result<Vec<i32>> {
        in_time(due_destinations(&mut self.0, kinds)).await
    }

    /// The destinations that a publisher rang for, or `None` if nobody rang in time.
    pub async fn doorbell(&mut self, patience: Duration) -> Result<Option<Vec<i32>>> {
        let Ok(ring) = timeout(patience, self.0.try_recv()).await else { return Ok(None) };
        let ring = ring?.ok_or(sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()))?;
        Ok(Some(ring.payload().split(',').filter_map(|number| number.parse().ok()).collect()))
    }
}

/// One poll. It fails on a server that has stopped taking writes, so that the next looks for the primary.
pub async fn due_destinations(connection: impl PgExecutor<'_>, kinds: &[&str]) -> Result<Vec<i32>> {
    let due = sqlx::query_scalar!(
        r#"SELECT outbox.due_destinations($1) AS "due!" WHERE current_setting('transaction_read_only') = 'off'"#,
        kinds as &[&str]
    );
    let read_only = || sqlx::Error::Io(std::io::Error::other("the server takes no writes"));
    Ok(due.fetch_optional(connection).await?.ok_or_else(read_only)?)
}
