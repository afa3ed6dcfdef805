//! Waiting for a condition instead of sleeping.

use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Long enough for a busy machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

/// Waits until `check` is true: `eventually("the queue is empty", async || …).await`.
pub async fn eventually(what: &str, check: impl AsyncFnMut() -> bool) {
    eventually_within(PATIENCE, what, check).await;
}

/// [`eventually`], where the limit is a promise of the product, or needs to be longer.
pub async fn eventually_within(limit: Duration, what: &str, mut check: impl AsyncFnMut() -> bool) {
    poll(limit, what, async || check().await.then_some(())).await;
}

/// Waits until `look` finds something, and returns it.
pub async fn eventually_some<T>(what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    poll(PATIENCE, what, look).await
}

async fn poll<T>(limit: Duration, what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(started.elapsed() < limit, "waited {limit:?} in vain until {what}");
        sleep((started.elapsed() / 5).clamp(Duration::from_millis(5), Duration::from_millis(200)))
            .await;
    }
}
