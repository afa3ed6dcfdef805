//! When to try again.

use std::time::Duration;

use backoff::ExponentialBackoffBuilder;
use backoff::backoff::Backoff;
use outboxd_shared::bounded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

bounded! {
    /// Attempts before a delivery is `failed`.
    MaxAttempts: 1..=10_000,
    /// Milliseconds, up to 30 days.
    DelayMs: 1..=2_592_000_000,
}

/// Delays triple from the first to the longest, times a jitter of 0.8 to 1.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    pub max_attempts: MaxAttempts,
    pub first_delay_ms: DelayMs,
    pub max_delay_ms: DelayMs,
}

impl Default for Retry {
    /// Rides out an outage of three days.
    fn default() -> Self {
        Self {
            max_attempts: MaxAttempts(25),
            first_delay_ms: DelayMs(1000),
            max_delay_ms: DelayMs(6 * 3_600_000),
        }
    }
}

impl Retry {
    /// The wait after the `failures`-th failure, or `None` when that was the last. `chance` is from 0 to 1.
    pub(crate) fn delay(&self, failures: u32, chance: f64) -> Option<Duration> {
        (i64::from(failures) < self.max_attempts.get()).then(|| self.backoff(failures, chance))
    }

    pub(crate) fn longest(&self) -> Duration {
        Duration::from_millis(self.max_delay_ms.get() as u64)
    }

    pub(crate) fn backoff(&self, failures: u32, chance: f64) -> Duration {
        let longest = self.longest();
        // Left to itself, `backoff` gives up after 15 minutes and jitters above its cap.
        let mut schedule = ExponentialBackoffBuilder::new()
            .with_initial_interval(Duration::from_millis(self.first_delay_ms.get() as u64))
            .with_multiplier(3.0)
            .with_max_interval(longest)
            .with_randomization_factor(0.0)
            .with_max_elapsed_time(None)
            .build();
        // Any delay has reached the longest well within 32 triplings, so there is no need to count further.
        let delay = (0..failures.clamp(1, 32)).filter_map(|_| schedule.next_backoff()).last();
        delay
            .unwrap_or(longest)
            .min(longest)
            .mul_f64(0.8 + 0.2 * chance)
            .max(Duration::from_millis(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIX_HOURS: Duration = Duration::from_secs(6 * 3600);

    #[test]
    fn delays_triple_and_jitter_only_downwards() {
        let millis =
            |failures, chance| Retry::default().delay(failures, chance).unwrap().as_millis();
        assert_eq!(
            [millis(1, 1.0), millis(2, 1.0), millis(3, 1.0), millis(3, 0.0)],
            [1000, 3000, 9000, 7200]
        );
    }

    #[test]
    fn late_attempts_wait_a_positive_time_within_the_cap() {
        let retry = Retry { max_attempts: MaxAttempts(10_000), ..Retry::default() };
        for (failures, chance) in [(11, 1.0), (31, 0.0), (64, 1.0), (9_999, 0.5)] {
            assert!(
                (SIX_HOURS.mul_f64(0.8)..=SIX_HOURS)
                    .contains(&retry.delay(failures, chance).unwrap())
            );
        }
    }

    #[test]
    fn the_default_outlasts_three_days_and_then_ends() {
        let total: Duration =
            (1..).map_while(|failures| Retry::default().delay(failures, 0.0)).sum();
        assert!(total > 12 * SIX_HOURS, "{total:?}");
        assert_eq!(Retry::default().delay(25, 0.0), None);
    }
}
