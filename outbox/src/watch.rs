//! Finding out which destinations have work. Polling alone finds all of it. To be quicker, the first publisher
//! after each poll "rings the doorbell": it sends a NOTIFY that names its destinations.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::PgExecutor;
use sqlx::postgres::PgListener;
use tokio::time::{Instant, timeout};

use outboxd_shared::Result;
use outboxd_shared::db::{Database, in_time};

/// Polls can come hundreds of times a second. Work other than new events is looked for only this often.
const REQUESTS_EVERY: Duration = Duration::from_millis(400);

/// One connection that both listens and polls, so that each poll also proves the listener alive.
/// After any error, make a new one.
pub struct Watch {
    listener: PgListener,
    poller: Poller,
}

impl Watch {
    pub async fn connect(database: &Database) -> Result<Self> {
        Ok(Self { listener: database.listen("outboxd").await?, poller: Poller::default() })
    }

    /// Whether the server allows two-phase commit. `outbox.publish` then never rings.
    pub async fn has_silent_publishers(&mut self) -> Result<bool> {
        let allows = sqlx::query_scalar!(
            r#"SELECT current_setting('max_prepared_transactions') <> '0' AS "allows!""#
        );
        in_time(allows.fetch_one(&mut self.listener)).await
    }

    pub async fn poll(&mut self, kinds: &[&str]) -> Result<Vec<i32>> {
        in_time(self.poller.poll(&mut self.listener, kinds)).await
    }

    /// The destinations that a publisher rang for, or `None` if nobody rang in time.
    pub async fn doorbell(&mut self, patience: Duration) -> Result<Option<Vec<i32>>> {
        let Ok(ring) = timeout(patience, self.listener.try_recv()).await else { return Ok(None) };
        let ring = ring?.ok_or(sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()))?;
        Ok(Some(ring.payload().split(',').filter_map(|number| number.parse().ok()).collect()))
    }
}

/// Remembers how far its polls have read. The first finds all work, however old.
#[derive(Default)]
pub struct Poller {
    /// An `outbox.mark`, as text.
    mark: Option<String>,
    /// When it last looked for requests, by this clock and by the database's.
    looked_at: Option<(Instant, DateTime<Utc>)>,
}

impl Poller {
    /// The destinations of these kinds that have got work since the last poll. This also resets the doorbell.
    /// It fails on a server that has stopped taking writes, so that the next looks for the primary.
    pub async fn poll(
        &mut self,
        connection: impl PgExecutor<'_>,
        kinds: &[&str],
    ) -> Result<Vec<i32>> {
        let since = match self.looked_at {
            Some((ours, theirs)) => (ours.elapsed() >= REQUESTS_EVERY).then_some(theirs),
            None => Some(DateTime::UNIX_EPOCH),
        };
        let found = sqlx::query!(
            r#"SELECT mark::text, due, now() AS "now!" FROM outbox.due_destinations($1, $2::text::outbox.mark, $3)
               WHERE current_setting('transaction_read_only') = 'off'"#,
            kinds as &[&str],
            self.mark,
            since,
        );
        let read_only = || sqlx::Error::Io(std::io::Error::other("the server takes no writes"));
        let found = found.fetch_optional(connection).await?.ok_or_else(read_only)?;
        self.mark = found.mark;
        if since.is_some() {
            self.looked_at = Some((Instant::now(), found.now));
        }
        Ok(found.due.unwrap_or_default())
    }
}
