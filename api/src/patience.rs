//! Waiting for a busy key or row. A request waits here, between tries, where it holds no connection.

use std::time::Duration;

use outboxd_shared::idempotency::{Answer, Outcome};
use outboxd_shared::{Code, Result};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

const FOR_A_KEY: Duration = Duration::from_secs(3);
/// Long enough for the server to take a frozen process's locks back.
const FOR_A_ROW: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
const SEATS: usize = 1024;

pub struct WaitingRoom(Semaphore);

impl Default for WaitingRoom {
    fn default() -> Self {
        Self(Semaphore::new(SEATS))
    }
}

impl WaitingRoom {
    pub async fn until_answered(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<Outcome>,
    ) -> Result<Answer> {
        let (began, mut pause, mut seat) = (Instant::now(), FIRST_PAUSE, None);
        loop {
            let outcome = match attempt().await {
                Err(error) if error.is_lock_timeout() => Outcome::RowBusy,
                other => other?,
            };
            let (patience, code, detail) = match outcome {
                Outcome::Answered(answer) => return Ok(answer),
                Outcome::KeyBusy => (
                    FOR_A_KEY,
                    Code::RequestInFlight,
                    "The first request with this key has not finished. Send it again shortly.",
                ),
                Outcome::RowBusy => (
                    FOR_A_ROW,
                    Code::Unavailable,
                    "Another transaction holds a row that this needs. Send it again shortly.",
                ),
            };
            // The first pause needs no seat, so that a crowd at one locked product turns nobody else away.
            if pause > FIRST_PAUSE {
                seat = seat.or_else(|| self.0.try_acquire().ok());
                if seat.is_none() || began.elapsed() > patience {
                    return Err(code.because(detail).into());
                }
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}
