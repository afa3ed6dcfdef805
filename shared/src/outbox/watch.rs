//! Finding out which destinations have work. Polling alone is correct; the doorbell only makes it prompt.

use std::time::Duration;

use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::time::timeout;

use crate::Result;
use crate::db::{Database, SESSION_SETTINGS, in_time};

/// One connection that both listens and polls, so that each poll also proves the listener alive.
/// After any error, make a new one.
pub struct Watch(PgListener);

impl Watch {
    pub async fn connect(database: &Database) -> Result<Self> {
        let connecting = async {
            let pool =
                PgPoolOptions::new().max_connections(1).connect_lazy_with(database.0.clone());
            let mut listener = PgListener::connect_with(&pool).await?;
            listener.eager_reconnect(false);
            sqlx::raw_sql(SESSION_SETTINGS).execute(&mut listener).await?;
            listener.listen("outboxd").await?;
            Ok::<_, sqlx::Error>(Self(listener))
        };
        in_time(connecting).await
    }

    /// The destinations of these kinds that need an exchange. The next publisher rings the doorbell.
    pub async fn poll(&mut self, kinds: &[&str]) -> Result<Vec<i32>> {
        let due = sqlx::query_scalar!(
            r#"SELECT outbox.due_destinations($1) AS "due!""#,
            kinds as &[&str]
        );
        in_time(due.fetch_one(&mut self.0)).await
    }

    /// The destinations that a publisher rang for, or `None` if nobody rang in time.
    pub async fn doorbell(&mut self, patience: Duration) -> Result<Option<Vec<i32>>> {
        let Ok(ring) = timeout(patience, self.0.try_recv()).await else { return Ok(None) };
        let ring = ring?.ok_or(sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()))?;
        Ok(Some(ring.payload().split(',').filter_map(|number| number.parse().ok()).collect()))
    }
}
