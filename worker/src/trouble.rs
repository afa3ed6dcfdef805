//! Logging for work that is retried until it succeeds.

use std::time::Duration;

use outboxd_shared::Error;
use tokio::time::Instant;

const REMINDER: Duration = Duration::from_secs(30);

/// Logs a run of failures when it starts, now and then while it lasts, and when it ends.
pub struct Trouble {
    doing: String,
    logged_at: Option<Instant>,
}

impl Trouble {
    pub fn new(doing: impl Into<String>) -> Self {
        Self { doing: doing.into(), logged_at: None }
    }

    pub fn watch<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        match &result {
            Ok(_) if self.logged_at.take().is_some() => {
                tracing::info!("{} works again", self.doing)
            }
            Err(error) if self.logged_at.is_none_or(|logged_at| logged_at.elapsed() > REMINDER) => {
                tracing::warn!(%error, "{} failed, and will be tried again", self.doing);
                self.logged_at = Some(Instant::now());
            }
            _ => {}
        }
        result.ok()
    }
}
