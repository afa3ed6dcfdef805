//! How far to claim ahead of the sends in flight.

use std::time::Duration;

use tokio::time::Instant;

pub const LARGEST_CLAIM: usize = 1000;
const LARGEST_READ_AHEAD: usize = 1500;
/// Enough to keep sending through an exchange, and too little to hoard what another worker could send.
const READ_AHEAD: Duration = Duration::from_millis(150);
/// How quickly the average forgets: what happened this long ago counts for 1/e.
const MEMORY: Duration = Duration::from_millis(200);

/// A moving average of deliveries a second.
pub struct Pace {
    per_second: f64,
    observed_at: Instant,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self { per_second: 0.0, observed_at: now }
    }

    pub fn observe(&mut self, delivered: usize, now: Instant) {
        self.per_second = self.per_second(now) + delivered as f64 / MEMORY.as_secs_f64();
        self.observed_at = now;
    }

    pub fn read_ahead(&self, now: Instant) -> usize {
        ((self.per_second(now) * READ_AHEAD.as_secs_f64()) as usize).min(LARGEST_READ_AHEAD)
    }

    fn per_second(&self, now: Instant) -> f64 {
        self.per_second * (-(now - self.observed_at).div_duration_f64(MEMORY)).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_destination_is_read_ahead_and_a_slow_or_stalled_one_is_not() {
        let start = Instant::now();
        let end = start + Duration::from_secs(2);
        let after_two_seconds = |batch, every_ms| {
            let mut pace = Pace::new(start);
            (0..=2000)
                .step_by(every_ms)
                .for_each(|ms| pace.observe(batch, start + Duration::from_millis(ms)));
            pace
        };
        assert!((720..800).contains(&after_two_seconds(50, 10).read_ahead(end)));
        assert_eq!(after_two_seconds(1, 500).read_ahead(end), 0);
        assert_eq!(after_two_seconds(100, 10).read_ahead(end + Duration::from_secs(2)), 0);
    }
}
