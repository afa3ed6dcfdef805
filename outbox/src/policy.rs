//! What follows from each verdict, for every kind of destination. docs/destinations.md has the same table.
//!
//! This decides for one delivery, and sends its destination a signal. The SQL function `settle` adds up the
//! signals of all workers. An attempt that ends with no verdict, because its worker died, is found by
//! `record_losses`.

use std::time::Duration;

use crate::deliveries::DeliveryState::{self, Delivered, Failed, Pending};
use crate::destinations::Retry;
use crate::{Outcome, Verdict};

/// A message that keeps being throttled backs off as if it had failed once for each this many times.
const THROTTLES_PER_STEP: i16 = 5;
/// Only one in this many refusals of a message counts against its destination, so a few bad messages
/// cannot trip the breaker by their retries.
const REFUSALS_PER_SIGNAL: i16 = 10;
const AFTER_LOCAL_FAULT: Duration = Duration::from_secs(1);
/// A receiver that asks for a longer wait has made a mistake, and gets the longest delay instead.
const LONGEST_ASKED: Duration = Duration::from_secs(30 * 86_400);

/// What had happened to a delivery before an attempt.
#[derive(Clone, Copy, Default)]
pub struct Past {
    /// The attempts since the last replay that count toward `max_attempts`.
    pub tries: i16,
    /// How many of the last attempts in a row were throttled.
    pub throttles: i16,
    pub last_status: Option<u16>,
    /// Set if the destination is down, and this attempt is to find out whether it still is.
    pub probe: Option<Probe>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Probe {
    /// With a delivery that has not been tried in this outage, and has used none of its attempts.
    Untried,
    Retry,
}

/// What an attempt says of its destination.
#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "outbox.signal", rename_all = "snake_case")]
pub enum Signal {
    /// Counts toward the breaker.
    Down,
    /// Counts toward the breaker, but the receiver is answering, so it may soon be probed again.
    Refusing,
    SlowDown,
    Gone,
}

/// What becomes of a delivery after an attempt.
#[derive(Debug, PartialEq)]
pub struct Decision {
    /// Delivered, pending or failed.
    pub state: DeliveryState,
    pub tries: i16,
    pub throttles: i16,
    /// Our own backoff, which ends early if the destination recovers.
    pub backoff: Duration,
    /// The receiver's wish, which only an operator overrules.
    pub asked: Option<Duration>,
    pub signal: Option<Signal>,
}

/// `chance` is a random number from 0 to 1.
pub fn decide(outcome: &Outcome, past: Past, retry: &Retry, chance: f64) -> Decision {
    let asked =
        outcome.retry_after.map(|wait| if wait > LONGEST_ASKED { retry.longest() } else { wait });
    // The delivery waits, and keeps the attempts that it has left.
    let free = Decision {
        state: Pending,
        tries: past.tries,
        throttles: 0,
        backoff: Duration::ZERO,
        asked,
        signal: None,
    };
    let charged = |signal| match retry.delay(past.tries as u32 + 1, chance) {
        _ if past.probe == Some(Probe::Untried) => Decision { signal, ..free },
        Some(backoff) => Decision { tries: past.tries + 1, backoff, signal, ..free },
        None => Decision { state: Failed, tries: past.tries + 1, signal, ..free },
    };
    match outcome.verdict {
        Verdict::Delivered => Decision { state: Delivered, tries: 0, asked: None, ..free },
        Verdict::Rejected => Decision { state: Failed, ..free },
        Verdict::Refused => {
            let counts = past.tries % REFUSALS_PER_SIGNAL == 0 && past.probe != Some(Probe::Retry);
            charged(counts.then_some(Signal::Refusing))
        }
        Verdict::Unavailable => charged(Some(Signal::Down)),
        Verdict::Throttled => Decision {
            throttles: past.throttles.saturating_add(1),
            backoff: retry.backoff((past.throttles / THROTTLES_PER_STEP) as u32 + 1, chance),
            // If it goes on while the destination slows down, it is about this message.
            signal: (past.throttles < THROTTLES_PER_STEP).then_some(Signal::SlowDown),
            ..free
        },
        // It has paused the destination once, and an operator has resumed that.
        Verdict::Gone if past.last_status == outcome.status => Decision { state: Failed, ..free },
        Verdict::Gone => Decision { signal: Some(Signal::Gone), ..free },
        Verdict::Local => Decision { backoff: AFTER_LOCAL_FAULT, ..free },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(verdict: Verdict, past: Past) -> Decision {
        decide(&Outcome::new(verdict, Some(400), None, ""), past, &Retry::default(), 1.0)
    }

    #[test]
    fn only_a_refusal_or_an_outage_uses_up_the_last_attempt() {
        use Verdict::*;
        let states = [Refused, Unavailable, Throttled, Gone, Local]
            .map(|verdict| after(verdict, Past { tries: 24, ..Past::default() }).state);
        assert_eq!(states, [Failed, Failed, Pending, Pending, Pending]);
    }

    #[test]
    fn a_message_that_is_always_throttled_backs_off_and_stops_slowing_its_destination() {
        let seen = [0, 4, 5, 10, i16::MAX].map(|throttles| {
            let decision = after(Verdict::Throttled, Past { throttles, ..Past::default() });
            (decision.backoff.as_secs(), decision.signal.is_some())
        });
        assert_eq!(seen, [(1, true), (1, true), (3, false), (9, false), (21_600, false)]);
    }

    #[test]
    fn the_receivers_wish_holds_past_the_longest_delay_unless_it_is_absurd() {
        let asked = |wait| {
            let outcome = Outcome { retry_after: Some(wait), ..Outcome::unanswered("", "") };
            decide(&outcome, Past::default(), &Retry::default(), 0.0).asked.unwrap().as_secs()
        };
        assert_eq!(
            [60, 86_400, u64::MAX].map(Duration::from_secs).map(asked),
            [60, 86_400, 21_600]
        );
    }
}
