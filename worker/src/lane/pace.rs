//! How quickly a destination takes deliveries, and so how far to claim ahead of the sends in flight.

use std::time::Duration;

pub const LARGEST_CLAIM: usize = 1000;
const LARGEST_READ_AHEAD: usize = 1500;
/// Enough to keep sending through an exchange, and too little to hoard what another worker could send.
const READ_AHEAD: Duration = Duration::from_millis(150);
const PROMPT: Duration = Duration::from_millis(500);
/// How much the latest attempt counts in the averages.
const WEIGHT: f64 = 1.0 / 16.0;

pub struct Pace {
    /// Moving averages of how long an attempt takes, in seconds, and of how often it delivers.
    averages: Option<(f64, f64)>,
    /// Whether the last attempt was delivered within `PROMPT`.
    pub is_prompt: bool,
}

impl Pace {
    pub fn unknown(is_prompt: bool) -> Self {
        Self { averages: None, is_prompt }
    }

    pub fn observe(&mut self, took: Duration, was_delivered: bool) {
        let latest = (took.as_secs_f64(), f64::from(was_delivered));
        let (seconds, share) = self.averages.unwrap_or(latest);
        self.averages =
            Some((seconds + WEIGHT * (latest.0 - seconds), share + WEIGHT * (latest.1 - share)));
        self.is_prompt = was_delivered && took < PROMPT;
    }

    /// How many deliveries this many sends in flight get through in `READ_AHEAD`.
    pub fn read_ahead(&self, in_flight: usize) -> usize {
        // Failures can be very quick, so they weigh heavily against claiming ahead.
        let each = self
            .averages
            .map_or(0.0, |(seconds, share)| share.powi(8) * READ_AHEAD.as_secs_f64() / seconds);
        ((each * in_flight as f64) as usize).min(LARGEST_READ_AHEAD)
    }

    /// How many deliveries of one key to hold.
    pub fn run(&self) -> usize {
        self.read_ahead(1).clamp(1, LARGEST_CLAIM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_destination_is_read_ahead_and_a_slow_or_failing_one_is_not() {
        let after = |milliseconds, failures| {
            let mut pace = Pace::unknown(true);
            for attempt in (0..100).rev() {
                pace.observe(Duration::from_millis(milliseconds), attempt >= failures);
            }
            (pace.read_ahead(10), pace.run(), pace.is_prompt)
        };
        assert_eq!(after(7, 0), (214, 21, true));
        assert_eq!(after(2000, 0), (0, 1, false));
        assert_eq!(after(1, 20), (0, 1, false));
    }
}
