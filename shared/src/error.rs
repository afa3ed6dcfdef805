use std::borrow::Cow;
use std::sync::Arc;

use crate::{Code, Problem};

const LOCK_NOT_AVAILABLE: &str = "55P03";
const OUT_OF_RESOURCES: &str = "53";
const QUERY_CANCELED: &str = "57014";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// It can be cloned, because one failure may be the answer to a whole batch of requests.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for something that cannot be done, and is told why.
    #[error(transparent)]
    Refused(#[from] Problem),
    /// Nothing was done, and the same request may work in a moment.
    #[error(transparent)]
    Busy(#[from] Busy),
    #[error("{0}")]
    Database(Arc<sqlx::Error>),
    /// Each server that was tried, with the reason why it gave no connection.
    #[error("cannot connect to PostgreSQL at {0}")]
    NoConnection(Arc<str>),
    #[error("the database did not answer in time")]
    Deadline,
    /// Stored data is not as this program left it.
    #[error("{0}")]
    Inconsistent(String),
}

/// What another transaction holds.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Busy {
    /// The request's idempotency key.
    #[error("the first request with this key has not finished")]
    Key,
    /// A row, such as a product's or an order's.
    #[error("another transaction holds a lock that this needs")]
    Row,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match sqlstate(&error).as_deref() {
            Some(LOCK_NOT_AVAILABLE) => Busy::Row.into(),
            _ => Self::Database(error.into()),
        }
    }
}

fn sqlstate(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code()
}

impl Error {
    /// The server is away, restarting, read-only or full: no particular request is at fault.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::NoConnection(_))
            || self.breaks_connection()
            || self.has_sqlstate(OUT_OF_RESOURCES)
    }

    /// The connection on which this happened is of no more use.
    pub(crate) fn breaks_connection(&self) -> bool {
        use sqlx::Error::{Io, Protocol};
        match self {
            Self::Deadline => true,
            Self::Database(error) if matches!(**error, Io(_) | Protocol(_)) => true,
            // A broken connection, an idle transaction that was ended, a standby, a shutdown.
            _ => ["08", "25P03", "25006", "57P"].iter().any(|class| self.has_sqlstate(class)),
        }
    }

    fn has_sqlstate(&self, start: &str) -> bool {
        let Self::Database(error) = self else { return false };
        sqlstate(error).is_some_and(|state| state.starts_with(start))
    }

    /// What to tell a client. The cause of a fault is logged here and kept from them.
    pub fn report(self) -> Problem {
        match self {
            Self::Refused(problem) => problem,
            Self::Busy(Busy::Key) => Code::RequestInFlight.because(
                "The first request with this key has not finished. Send it again shortly.",
            ),
            Self::Busy(Busy::Row) => Code::Unavailable
                .because("Another transaction holds a row that this needs. Send it again shortly."),
            error if error.has_sqlstate(QUERY_CANCELED) || error.is_outage() => {
                tracing::warn!(%error, "the database is unavailable");
                Code::Unavailable
                    .because("The database is unavailable or busy. Send the same request again.")
            }
            error => {
                tracing::error!(%error, "a request failed");
                Code::Internal
                    .because("The request failed. Send it again; the server's log has the cause.")
            }
        }
    }
}
