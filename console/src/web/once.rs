//! A form that is sent twice takes effect once, and both get the same answer. It is the API's
//! `Idempotency-Key`, made from the form's nonce.

use std::time::Duration;

use outboxd_shared::idempotency::{self, Answer, Key, KeySpace, Outcome};
use outboxd_shared::{Code, Error};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgTransaction;
use tokio::time::{Instant, sleep};

use super::{Result, Visit};

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(100);

impl Visit {
    /// Runs `work` in the transaction that stores its answer, and returns that as JSON.
    pub async fn once<T: Serialize>(
        &self,
        work: impl AsyncFn(&mut PgTransaction<'_>) -> outboxd_shared::Result<T>,
    ) -> Result<Value> {
        let key = self.form_key()?;
        answered(async || {
            let answer = async |transaction: &mut PgTransaction<'_>| {
                Ok(Answer::new(200, &work(transaction).await?))
            };
            idempotency::once(&self.db, key, answer).await
        })
        .await
    }

    /// As `once`, for work that is more than one transaction.
    pub async fn around<T: Serialize>(
        &self,
        work: impl AsyncFn() -> outboxd_shared::Result<T>,
    ) -> Result<Value> {
        let key = self.form_key()?;
        answered(async || {
            idempotency::around(&self.db, key, async { Ok(Answer::new(200, &work().await?)) }).await
        })
        .await
    }

    /// The forms of a page share a nonce, so the target and the fields are part of the key. So is the
    /// CSRF token, which keeps a stored secret from other sessions.
    fn form_key(&self) -> Result<Option<Key>> {
        if self.form.given("nonce").is_none() {
            return Ok(None);
        }
        let submission = digest(&SHA256, self.form.link(self.request.path()).as_bytes());
        let name = format!("console {submission:?}");
        Ok(Some(Key::new(KeySpace::Trusted, name.as_bytes(), &[])?))
    }
}

async fn answered(attempt: impl AsyncFn() -> outboxd_shared::Result<Outcome>) -> Result<Value> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Outcome::Answered(Answer { status, body, .. }) = attempt().await? {
            let read = match status {
                200 => serde_json::from_slice(&body).map(Ok),
                _ => serde_json::from_slice(&body).map(Err),
            };
            return read
                .map_err(|error| Error::Inconsistent(format!("a stored answer: {error}")))?;
        }
        sleep(PAUSE).await;
    }
    let detail = "This form was sent before, and is still being carried out. The audit log shows how far it is.";
    Err(Code::RequestInFlight.because(detail).into())
}
