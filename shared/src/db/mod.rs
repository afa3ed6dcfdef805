//! Connections, each use of which ends by a deadline.

mod address;
mod connect;
mod failure;
mod login;
mod pool;
mod route;
mod servers;
mod suitability;
mod tls;
mod tunnel;
mod writes;

use std::time::Duration;

use sqlx::{Connection, PgConnection, PgTransaction};
use tokio::time::timeout;

pub use connect::Database;
pub use writes::Writes;

use crate::{Code, Error, Result};
use pool::Pool;

/// A little over `statement_timeout`, so that a live server gives up first and says why.
const DEADLINE: Duration = Duration::from_secs(6);
/// How many connections [`Db::hold`] may lend at once, and how long one more borrower waits.
const HELD_CONNECTIONS: usize = 4;
const WAIT_TO_HOLD: Duration = Duration::from_secs(20);

/// Gives up on a step that the database has not answered by the deadline.
pub async fn in_time<T, E: Into<Error>>(step: impl Future<Output = Result<T, E>>) -> Result<T> {
    timeout(DEADLINE, step).await.or(Err(Error::Deadline))?.map_err(Into::into)
}

/// A pool. Each connection is driven by the thread that opened it and ends with that thread, so use a
/// pool on one thread only.
#[derive(Clone)]
pub struct Db {
    pool: Pool,
    /// Apart, because their holders wait for work that needs a connection of the pool.
    held: Pool,
}

impl Db {
    pub fn new(database: &Database, connections: usize) -> Self {
        Self { pool: Pool::new(database, connections), held: Pool::new(database, HELD_CONNECTIONS) }
    }

    pub fn database(&self) -> &Database {
        self.pool.database()
    }

    /// Opens the first connection before it is needed, when the server may have none left to give.
    pub async fn open_first(self) {
        // Whoever needs one tries again, and reports the failure.
        self.ping().await.ok();
    }

    /// Lends a connection to `work`. One that is not known to be idle afterwards is closed.
    pub async fn run<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> Result<T>,
    ) -> Result<T> {
        let mut was_lent = false;
        let attempt = async {
            let mut loan = self.pool.borrow().await?;
            was_lent = true;
            let result = work(loan.connection()).await;
            loan.end(result.as_ref().err()).await;
            result
        };
        let result = in_time(attempt).await;
        if was_lent && result.as_ref().is_err_and(Error::breaks_connection) {
            // What broke one connection has most likely broken the idle ones too.
            self.pool.close_idle();
            self.held.close_idle();
        }
        result
    }

    /// Lends a connection for as long as `work` takes, so `work` must set its own deadlines.
    pub(crate) async fn hold<T>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> Result<T>,
    ) -> Result<T> {
        let crowded = "Too many tests and bulk changes are under way. Send it again shortly.";
        let loan = timeout(WAIT_TO_HOLD, self.held.borrow()).await;
        let mut loan = loan.map_err(|_| Code::Overloaded.because(crowded))??;
        let result = work(loan.connection()).await;
        timeout(DEADLINE, loan.end(result.as_ref().err())).await.ok();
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
