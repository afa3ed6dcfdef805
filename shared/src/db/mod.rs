//! Connections, each use of which ends by a deadline.
//!
//! sqlx's own pool pings a connection on release, with no time limit: that costs a round trip, and a
//! silently dead connection would hold its slot for good.

mod connect;
mod suitability;
mod writes;

use std::time::Duration;

use deadpool::managed::{Manager, Metrics, Object, Pool, QueueMode, RecycleError, RecycleResult};
use futures_util::FutureExt;
use sqlx::{Connection, PgConnection, PgTransaction};
use tokio::time::timeout;

pub use connect::Database;
pub use writes::Writes;

use crate::{Error, Result};

/// A little over `statement_timeout`, so that a live server gives up first and says why.
const DEADLINE: Duration = Duration::from_secs(6);
/// A connection that has been idle for longer is pinged before it is lent.
const TRUSTED_WHILE_IDLE: Duration = Duration::from_secs(1);
const PING_DEADLINE: Duration = Duration::from_secs(1);

/// Gives up on a step that the database has not answered by the deadline.
pub async fn in_time<T, E: Into<Error>>(step: impl Future<Output = Result<T, E>>) -> Result<T> {
    timeout(DEADLINE, step).await.or(Err(Error::Deadline))?.map_err(Into::into)
}

/// A pool. Each connection is driven by the thread that opened it and ends with that thread, so use a
/// pool on one thread only.
#[derive(Clone)]
pub struct Db(Pool<Database>);

impl Db {
    pub fn new(database: &Database, connections: usize) -> Self {
        let pool = Pool::builder(database.clone())
            .max_size(connections)
            .queue_mode(QueueMode::Lifo)
            .build();
        Self(pool.expect("a pool without timeouts needs no runtime"))
    }

    pub fn database(&self) -> &Database {
        self.0.manager()
    }

    /// Lends a connection to `work`. One that is not known to be idle afterwards is closed.
    pub async fn run<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> Result<T>,
    ) -> Result<T> {
        let attempt = async {
            let mut loan = Loan(Some(self.0.get().await.map_err(|error| match error {
                deadpool::managed::PoolError::Backend(error) => error,
                other => Error::Inconsistent(other.to_string()),
            })?));
            let connection = loan.0.as_mut().expect("the loan was just made");
            let result = work(connection).await;
            // A dropped transaction only queues its ROLLBACK. The ping sends it.
            if result.is_ok()
                || (!result.as_ref().is_err_and(Error::is_outage)
                    && connection.ping().await.is_ok())
            {
                loan.0.take();
            }
            result
        };
        let result = in_time(attempt).await;
        if result.as_ref().is_err_and(Error::is_outage) {
            // What broke one connection has most likely broken the idle ones too.
            self.0.retain(|_, _| false);
        }
        result
    }

    /// Lends a transaction to `work`, and commits it if `work` succeeds.
    pub async fn transaction<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.begun_with("BEGIN", work).await
    }

    /// Lends a read-only snapshot to `work`. Its queries are planned anew for their arguments, so that a
    /// filter which is left out costs nothing.
    pub async fn browse<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.begun_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan", work)
            .await
    }

    async fn begun_with<T>(
        &self,
        begin: &'static str,
        work: impl AsyncFnOnce(&mut PgTransaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.run(async |connection| {
            let mut transaction = connection.begin_with(begin).await?;
            let value = work(&mut transaction).await?;
            transaction.commit().await?;
            Ok(value)
        })
        .await
    }

    pub async fn ping(&self) -> Result<()> {
        self.run(async |connection| Ok(connection.ping().await?)).await
    }
}

/// Closes its connection when dropped, as when `work` is cancelled in the middle of a statement. Taking the
/// connection out first returns it to the pool.
struct Loan(Option<Object<Database>>);

impl Drop for Loan {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

impl Manager for Database {
    type Type = PgConnection;
    type Error = Error;

    /// Boxed, or every future that uses the pool would carry room for a TLS handshake.
    fn create(&self) -> impl Future<Output = Result<PgConnection>> + Send {
        self.connect().boxed()
    }

    async fn recycle(
        &self,
        connection: &mut PgConnection,
        metrics: &Metrics,
    ) -> RecycleResult<Error> {
        if metrics.last_used() < TRUSTED_WHILE_IDLE {
            return Ok(());
        }
        match timeout(PING_DEADLINE, connection.ping()).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(RecycleError::message("no answer to a ping")),
        }
    }
}
