use std::borrow::Cow;
use std::sync::Arc;

use crate::{Code, Problem};

const LOCK_NOT_AVAILABLE: &str = "55P03";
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
    /// The server is away, restarting or read-only: no particular request is at fault.
    pub fn is_outage(&self) -> bool {
        use sqlx::Error::{Io, Protocol, Tls};
        let Self::Database(error) = self else { return matches!(self, Self::Deadline) };
        match sqlstate(error) {
            // A broken connection, an idle transaction that was ended, a standby, no resources, a shutdown.
            Some(state) => {
                ["08", "25P03", "25006", "53", "57P"].iter().any(|class| state.starts_with(class))
            }
            None => matches!(**error, Io(_) | Tls(_) | Protocol(_)),
        }
    }

    fn is_statement_timeout(&self) -> bool {
        matches!(self, Self::Database(error) if sqlstate(error).as_deref() == Some(QUERY_CANCELED))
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
            error if error.is_statement_timeout() || error.is_outage() => {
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
