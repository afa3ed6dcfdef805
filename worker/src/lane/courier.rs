//! Making attempts, and counting them.

use std::rc::Rc;

use metrics::{Counter, Histogram, counter, histogram};
use outboxd_outbox::deliveries::DeliveryState;
use outboxd_outbox::destinations::Outlet;
use outboxd_outbox::queue::{Attempt, Claim};
use outboxd_outbox::{Message, policy};
use tokio::time::{Instant, sleep_until};

/// Makes attempts under one version of a destination's settings.
pub struct Courier {
    pub outlet: Outlet,
    delivered: Counter,
    retried: Counter,
    failed: Counter,
    duration: Histogram,
    lag: Histogram,
}

impl Courier {
    pub fn new(outlet: Outlet) -> Self {
        let (name, kind) = (&outlet.options.name, outlet.kind.profile().name);
        let attempts = |outcome| counter!("outboxd_attempts_total", "destination" => name.clone(), "outcome" => outcome);
        Self {
            delivered: attempts("delivered"),
            retried: attempts("retry"),
            failed: attempts("failed"),
            duration: histogram!("outboxd_attempt_duration_seconds", "kind" => kind),
            lag: histogram!("outboxd_delivery_lag_seconds", "kind" => kind),
            outlet,
        }
    }

    /// Sends the claims' messages together.
    pub async fn attempt(self: Rc<Self>, claims: Vec<Claim>, not_before: Instant) -> Vec<Attempt> {
        if not_before > Instant::now() {
            sleep_until(not_before).await;
        }
        let split = |claim: Claim| ((claim.attempt, claim.past), claim.message);
        let (claims, messages): (Vec<_>, Vec<_>) = claims.into_iter().map(split).unzip();
        let began_at = Instant::now();
        let outcomes = self.outlet.send(&messages).await;
        let (version, ended_at) = (self.outlet.version, Instant::now());

        let each = claims.into_iter().zip(outcomes).zip(&messages);
        let attempts = each.map(|(((number, past), outcome), message)| {
            let decision =
                policy::decide(&outcome, past, &self.outlet.options.retry, rand::random());
            let delivery = message.delivery_id;
            let attempt =
                Attempt { delivery, number, version, began_at, ended_at, outcome, decision };
            self.observe(message, &attempt);
            attempt
        });
        attempts.collect()
    }

    /// Neither the response nor the event's key is logged: both may hold personal data.
    fn observe(&self, message: &Message, attempt: &Attempt) {
        self.duration.record(attempt.ended_at - attempt.began_at);
        let (delivery, destination) = (message.delivery_id, &*self.outlet.options.name);
        let (status, error) = (attempt.outcome.status, attempt.outcome.error);
        let (state, attempt) = (attempt.decision.state, attempt.number);
        match state {
            DeliveryState::Delivered => {
                self.delivered.increment(1);
                self.lag
                    .record((chrono::Utc::now() - message.timestamp).to_std().unwrap_or_default());
            }
            DeliveryState::Failed => {
                self.failed.increment(1);
                tracing::warn!(%delivery, destination, attempt, status, error, "delivery failed");
            }
            _ => {
                self.retried.increment(1);
                tracing::info!(%delivery, destination, attempt, status, error, "attempt failed");
            }
        }
    }
}
