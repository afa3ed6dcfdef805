//! Waiting for a busy key or row. A request waits here, between tries, where it holds no connection.

use std::time::Duration;

use outboxd_shared::{Busy, Error, Result};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

const FOR_A_KEY: Duration = Duration::from_secs(3);
/// Long enough for the server to take a frozen process's locks back.
const FOR_A_ROW: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// How many requests may wait at once.
const SEATS: usize = 1024;

pub struct WaitingRoom(Semaphore);

impl Default for WaitingRoom {
    fn default() -> Self {
        Self(Semaphore::new(SEATS))
    }
}

impl WaitingRoom {
    /// Tries again while `attempt` is `Busy`, until patience or room runs out.
    pub async fn until_free<T>(&self, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        let (began, mut pause, mut seat) = (Instant::now(), FIRST_PAUSE, None);
        loop {
            let (busy, patience) = match attempt().await {
                Err(Error::Busy(Busy::Key)) => (Busy::Key, FOR_A_KEY),
                Err(Error::Busy(Busy::Row)) => (Busy::Row, FOR_A_ROW),
                answered => return answered,
            };
            // The second try needs no seat. When a crowd at one locked product has taken them all, a request
            // that was merely in the same batch still gets through.
            if pause > FIRST_PAUSE {
                seat = seat.or_else(|| self.0.try_acquire().ok());
                if seat.is_none() || began.elapsed() > patience {
                    return Err(busy.into());
                }
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}
