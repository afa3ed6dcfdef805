//! A form that is sent twice takes effect once, and both get the same answer. It is the API's
//! `Idempotency-Key`, made from the form's nonce.

use std::time::Duration;

use outboxd_shared::idempotency::{self, Key, KeySpace};
use outboxd_shared::{Busy, Code, Error};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgTransaction;
use tokio::time::{Instant, sleep};

use super::{Result, Visit};

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(100);

impl Visit {
    /// Runs `work` in the transaction that stores its answer.
    pub async fn once<T: Serialize + DeserializeOwned>(
        &self,
        work: impl AsyncFn(&mut PgTransaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let key = self.form_key()?;
        answered(async || idempotency::once(&self.db, key, &work).await).await?.into_value()
    }

    /// As `once`, for work that is more than one transaction.
    pub async fn around<T: Serialize + DeserializeOwned>(
        &self,
        work: impl AsyncFn() -> Result<T>,
    ) -> Result<T> {
        let key = self.form_key()?;
        answered(async || idempotency::around(&self.db, key, work()).await).await?.into_value()
    }

    /// The forms of a page share a nonce, so the target and the fields are part of the key. The fields
    /// include the session's CSRF token, so no other session can get a stored answer, which may hold a secret.
    fn form_key(&self) -> Result<Option<Key>> {
        if self.form.given("nonce").is_none() {
            return Ok(None);
        }
        let submission = digest(&SHA256, self.form.link(self.request.path()).as_bytes());
        let name = format!("console {submission:?}");
        Ok(Some(Key::new(KeySpace::Trusted, name.as_bytes(), &[])?))
    }
}

/// Waits while the same form is being carried out by another request.
async fn answered<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        match attempt().await {
            Err(Error::Busy(Busy::Key)) => sleep(PAUSE).await,
            answered => return answered,
        }
    }
    let detail = "This form was sent before, and is still being carried out. The audit log shows how far it is.";
    Err(Code::RequestInFlight.because(detail).into())
}
