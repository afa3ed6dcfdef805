//! Why an attempt to connect failed, which decides what is tried next.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The server is down, or is not the primary. Another may do.
    #[error("{0}")]
    Away(String),
    /// The server refused us, or we its certificate. It may go otherwise with or without TLS.
    #[error("{0}")]
    Rejected(String),
    #[error("the server does not support TLS: turn on its ssl setting, or use sslmode=disable")]
    NoTls,
    /// Nothing else is tried.
    #[error("{0:#}")]
    Final(#[from] anyhow::Error),
}

impl Failure {
    /// An error that the server sent.
    pub fn from_server(sqlstate: &str, message: &str) -> Self {
        match sqlstate {
            // Starting, stopping, or a standby that takes no queries.
            _ if sqlstate.starts_with("57P") => Self::Away(message.into()),
            // A refused login. PgBouncer gives the second code for everything.
            _ if sqlstate.starts_with("28") || sqlstate == "08P01" => {
                Self::Rejected(message.into())
            }
            _ => Self::Final(anyhow::anyhow!("{message}")),
        }
    }

    /// The outcome of two attempts, one with TLS and one without.
    pub fn followed_by(self, second: Self) -> Self {
        match (self, second) {
            (Self::NoTls, only) | (only, Self::NoTls) | (_, only @ Self::Away(_)) => only,
            (first, second) if first.to_string() == second.to_string() => first,
            (first, second) => Self::Rejected(format!("{first}; then {second}")),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Away(error.to_string())
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Io(error) => error.into(),
            sqlx::Error::Database(error) => {
                Self::from_server(&error.code().unwrap_or_default(), error.message())
            }
            other => Self::Final(anyhow::anyhow!("{other}")),
        }
    }
}
