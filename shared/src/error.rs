use crate::{Code, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for something that cannot be done, and is told why.
    #[error(transparent)]
    Refused(#[from] Problem),
    #[error("{0}")]
    Database(sqlx::Error),
    #[error("the database did not answer in time")]
    Deadline,
    /// Stored data is not as this program left it.
    #[error("{0}")]
    Inconsistent(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl Error {
    pub(crate) fn sqlstate(&self) -> Option<std::borrow::Cow<'_, str>> {
        match self {
            Self::Database(error) => error.as_database_error()?.code(),
            _ => None,
        }
    }

    pub fn is_lock_timeout(&self) -> bool {
        self.sqlstate().as_deref() == Some("55P03")
    }

    /// The server is away, restarting or read-only: no particular request is at fault.
    pub fn is_outage(&self) -> bool {
        match (self, self.sqlstate()) {
            (_, Some(state)) => {
                ["08", "25P03", "25006", "53", "57P"].iter().any(|class| state.starts_with(class))
            }
            (Self::Database(error), None) => {
                matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_))
            }
            _ => matches!(self, Self::Deadline),
        }
    }

    /// What to tell a client. The cause of a fault is logged here and kept from them.
    pub fn report(&self) -> Problem {
        let timed_out = self.is_lock_timeout() || self.sqlstate().as_deref() == Some("57014");
        match self {
            Self::Refused(problem) => problem.clone(),
            error if timed_out || error.is_outage() => {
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
