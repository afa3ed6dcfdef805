//! Reading a request's body, within limits of size, time and the process's memory.

use std::sync::Arc;
use std::time::Duration;

use actix_web::HttpRequest;
use actix_web::http::header::CONTENT_LENGTH;
use actix_web::web::Payload;
use futures_util::StreamExt;
use outboxd_shared::{Code, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(10);
const BYTES_AT_ONCE: usize = 32 * 1024 * 1024;
/// A body this small costs no more than its connection does, so stalled uploads never turn it away.
const UNCHARGED_BYTES: usize = 8 * 1024;

/// Bytes of all the requests that are being served.
pub struct BodyBudget(Arc<Semaphore>);

#[derive(Default)]
pub struct Body {
    pub bytes: Vec<u8>,
    share_of_budget: Option<OwnedSemaphorePermit>,
}

impl Default for BodyBudget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(BYTES_AT_ONCE)))
    }
}

impl BodyBudget {
    /// Bytes are charged as they arrive, so that announcing a large body reserves nothing.
    pub async fn read(
        &self,
        request: &HttpRequest,
        mut payload: Payload,
        limit: usize,
    ) -> Result<Body, Problem> {
        let too_large =
            || Code::BodyTooLarge.because(format!("The body may have at most {limit} bytes."));
        let announced = request
            .headers()
            .get(CONTENT_LENGTH)
            .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        if announced.is_some_and(|length| length > limit as u64) {
            return Err(too_large());
        }
        let reading = async {
            let mut body = Body::default();
            while let Some(chunk) = payload.next().await {
                let chunk = chunk.map_err(|error| {
                    Code::MalformedJson.because(format!("The body was cut short: {error}."))
                })?;
                if body.bytes.len() + chunk.len() > limit {
                    return Err(too_large());
                }
                body.bytes.extend_from_slice(&chunk);
                if body.bytes.len() > UNCHARGED_BYTES {
                    self.charge(&mut body)?;
                }
            }
            Ok(body)
        };
        let late = |_| {
            Code::RequestTimeout.because(format!(
                "The whole body must arrive within {} seconds.",
                PATIENCE.as_secs()
            ))
        };
        timeout(PATIENCE, reading).await.map_err(late)?
    }

    fn charge(&self, body: &mut Body) -> Result<(), Problem> {
        let charged = body.share_of_budget.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        let share = self.0.clone().try_acquire_many_owned((body.bytes.len() - charged) as u32);
        let share = share.map_err(|_| {
            Code::Overloaded.because("Too many requests are being served. Send it again shortly.")
        })?;
        match &mut body.share_of_budget {
            Some(held) => held.merge(share),
            none => *none = Some(share),
        }
        Ok(())
    }
}
