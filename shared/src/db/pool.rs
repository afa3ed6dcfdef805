//! A bounded set of connections, which makes do with those that it has when the server gives it no more.
//!
//! sqlx's own pool pings a connection on release, with no time limit: that costs a round trip, and a
//! silently dead connection would hold its slot for good.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use deadpool::Runtime;
use deadpool::managed::{
    self, Manager, Metrics, Object, PoolError, QueueMode, RecycleError, Timeouts,
};
use futures_util::FutureExt;
use sqlx::{Connection, PgConnection};
use tokio::sync::{MutexGuard, Notify};
use tokio::time::{Instant, timeout};

use super::Database;
use crate::{Error, Result};

/// A connection that has been idle for longer is pinged before it is lent.
const TRUSTED_WHILE_IDLE: Duration = Duration::from_secs(1);
const PING_DEADLINE: Duration = Duration::from_secs(1);
/// After the server has refused a connection, it is not asked for another for this long.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// A full pooler does not refuse, but keeps a newcomer waiting. One of those that are open comes sooner.
const LONGEST_WAIT_FOR_ONE_MORE: Duration = Duration::from_secs(2);
/// Half of the deadline, so that the work is not cut off, which would cost a connection that we cannot replace.
const LONGEST_WAIT_IN_LINE: Duration = Duration::from_secs(3);
const WARN_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Pool {
    connections: managed::Pool<Database>,
    shortage: Arc<Shortage>,
}

#[derive(Default)]
struct Shortage {
    last_refusal: Mutex<Option<(Instant, Error)>>,
    /// Borrowers queue here, or one that asks again at once would keep the connection from all others.
    line: tokio::sync::Mutex<()>,
    loans: AtomicUsize,
    loan_ended: Notify,
}

impl Pool {
    pub fn new(database: &Database, size: usize) -> Self {
        let builder = managed::Pool::builder(database.clone()).max_size(size);
        let connections = builder.queue_mode(QueueMode::Lifo).runtime(Runtime::Tokio1).build();
        let connections = connections.expect("it has a runtime");
        Self { connections, shortage: Arc::default() }
    }

    pub fn database(&self) -> &Database {
        self.connections.manager()
    }

    pub async fn borrow(&self) -> Result<Loan<'_>> {
        let mut turn = None;
        if let Some(refusal) = self.reason_to_queue() {
            turn = self.wait_in_line(refusal).await?;
        }
        loop {
            let create = self.has_any().then_some(LONGEST_WAIT_FOR_ONE_MORE);
            let got = self.connections.timeout_get(&Timeouts { create, ..Timeouts::new() }).await;
            drop(turn.take());
            let refusal = match got {
                Ok(connection) => return Ok(Loan::new(self, connection)),
                Err(PoolError::Backend(error)) if self.has_any() => error,
                Err(PoolError::Backend(error)) => return Err(error),
                Err(PoolError::Timeout(_)) => Error::Deadline,
                Err(other) => return Err(Error::Inconsistent(other.to_string())),
            };
            self.note(&refusal);
            turn = self.wait_in_line(refusal).await?;
        }
    }

    fn has_any(&self) -> bool {
        self.connections.status().size > 0
    }

    fn all_are_lent(&self) -> bool {
        (1..=self.shortage.loans.load(SeqCst)).contains(&self.connections.status().size)
    }

    fn note(&self, error: &Error) {
        let earlier =
            self.shortage.last_refusal.lock().unwrap().replace((Instant::now(), error.clone()));
        if earlier.is_none_or(|(at, _)| at.elapsed() > WARN_AGAIN_AFTER) {
            tracing::warn!(%error, "carrying on with the connections that are open");
        }
    }

    /// Once the last refusal is old, a newcomer may ask the server again, but may not overtake the line.
    fn reason_to_queue(&self) -> Option<Error> {
        let last = self.shortage.last_refusal.lock().unwrap();
        let (at, refusal) = last.as_ref()?;
        let would_overtake = self.shortage.line.try_lock().is_err() && !self.all_are_lent();
        (at.elapsed() < ASK_AGAIN_AFTER || would_overtake).then(|| refusal.clone())
    }

    /// Returns the turn to take a free connection, or `None` if no connection is left to wait for.
    async fn wait_in_line(&self, refusal: Error) -> Result<Option<MutexGuard<'_, ()>>> {
        let waiting = async {
            let turn = self.shortage.line.lock().await;
            while self.all_are_lent() {
                self.shortage.loan_ended.notified().await;
            }
            self.has_any().then_some(turn)
        };
        timeout(LONGEST_WAIT_IN_LINE, waiting).await.or(Err(refusal))
    }

    pub fn close_idle(&self) {
        self.connections.retain(|_, _| false);
    }
}

/// Closes its connection when dropped, as when work is cancelled in the middle of a statement.
pub struct Loan<'a> {
    pool: &'a Pool,
    connection: Option<Object<Database>>,
}

impl<'a> Loan<'a> {
    fn new(pool: &'a Pool, connection: Object<Database>) -> Self {
        pool.shortage.loans.fetch_add(1, SeqCst);
        Self { pool, connection: Some(connection) }
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        self.connection.as_mut().expect("only the end of the loan takes it")
    }

    /// Returns the connection to the pool, if it is known to be idle after work that ended in this way.
    pub async fn end(mut self, error: Option<&Error>) {
        let is_idle = match error {
            None => true,
            Some(error) if error.breaks_connection() => false,
            // A dropped transaction only queues its ROLLBACK. The ping sends it.
            Some(_) => self.connection().ping().await.is_ok(),
        };
        if is_idle {
            self.connection.take();
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        drop(self.connection.take().map(Object::take));
        self.pool.shortage.loans.fetch_sub(1, SeqCst);
        self.pool.shortage.loan_ended.notify_one();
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
    ) -> managed::RecycleResult<Error> {
        if metrics.last_used() < TRUSTED_WHILE_IDLE {
            return Ok(());
        }
        match timeout(PING_DEADLINE, connection.ping()).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(RecycleError::message("no answer to a ping")),
        }
    }
}
