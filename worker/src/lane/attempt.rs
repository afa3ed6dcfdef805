//! One attempt at one delivery, and its verdict.

use std::rc::Rc;
use std::time::Duration;

use metrics::{Counter, Histogram, counter, histogram};
use outboxd_shared::destinations::{Options, Response, Route, Sent, Transports};
use outboxd_shared::outbox::queue::{Claim, Lease, Outcome, Verdict};
use tokio::time::{Instant, sleep_until};

/// Makes attempts under one version of a destination's settings.
pub struct Courier {
    route: Route,
    can_send: bool,
    delivered: Counter,
    retried: Counter,
    failed: Counter,
    duration: Histogram,
    lag: Histogram,
}

pub struct Finished {
    pub lease: Lease,
    pub verdict: Verdict,
    pub ended_at: Instant,
    attempt: i32,
    version: i32,
    retry_in: Duration,
    began_at: Instant,
    sent: Sent,
}

impl Courier {
    pub fn new(route: Route, transports: &Transports) -> Self {
        let (name, kind) = (route.options.name.to_string(), route.options.kind.as_str());
        let attempts = |outcome| counter!("outboxd_attempts_total", "destination" => name.clone(), "outcome" => outcome);
        Self {
            can_send: route.options.kind.is_served_by(transports),
            delivered: attempts("delivered"),
            retried: attempts("retry"),
            failed: attempts("failed"),
            duration: histogram!("outboxd_attempt_duration_seconds", "kind" => kind),
            lag: histogram!("outboxd_delivery_lag_seconds", "kind" => kind),
            route,
        }
    }

    pub fn version(&self) -> i32 {
        self.route.version
    }

    pub fn options(&self) -> &Options {
        &self.route.options
    }

    pub fn can_send(&self) -> bool {
        self.can_send
    }

    pub async fn attempt(self: Rc<Self>, claim: Claim, not_before: Instant) -> Finished {
        if not_before > Instant::now() {
            sleep_until(not_before).await;
        }
        let began_at = Instant::now();
        let sent = self.route.sender.send(&claim.message, self.options().timeout()).await;
        let (verdict, retry_in) = match sent.response {
            Response::Accepted => (Verdict::Delivered, Duration::ZERO),
            Response::Rejected => (Verdict::Rejected, Duration::ZERO),
            Response::Gone => (Verdict::Gone, Duration::ZERO),
            Response::Failed { retry_after } => {
                match self.options().retry.delay(claim.tries + 1, retry_after, rand::random()) {
                    Some(delay) => (Verdict::Retry, delay),
                    None => (Verdict::Exhausted, Duration::ZERO),
                }
            }
        };
        let (lease, attempt, ended_at) = (claim.lease, claim.attempt, Instant::now());
        let version = self.version();
        let finished =
            Finished { lease, verdict, ended_at, attempt, version, retry_in, began_at, sent };
        self.observe(&claim, &finished);
        finished
    }

    /// Neither the response nor the event's key is logged: both may hold personal data.
    fn observe(&self, claim: &Claim, finished: &Finished) {
        self.duration.record(finished.ended_at - finished.began_at);
        let (delivery, destination) = (claim.message.delivery_id, &*self.options().name);
        let (attempt, status, error) = (claim.attempt, finished.sent.status, finished.sent.error);
        match finished.verdict {
            Verdict::Delivered => {
                self.delivered.increment(1);
                self.lag.record(
                    (chrono::Utc::now() - claim.message.timestamp).to_std().unwrap_or_default(),
                );
            }
            Verdict::Retry | Verdict::Gone => {
                self.retried.increment(1);
                tracing::info!(%delivery, destination, attempt, status, error, "attempt failed");
            }
            Verdict::Exhausted | Verdict::Rejected => {
                self.failed.increment(1);
                tracing::warn!(%delivery, destination, attempt, status, error, "delivery failed");
            }
        }
    }
}

impl Finished {
    pub fn outcome(&self, now: Instant) -> Outcome {
        let milliseconds =
            |duration: Duration| i32::try_from(duration.as_millis()).unwrap_or(i32::MAX);
        Outcome {
            destination: self.lease.destination,
            event_seq: self.lease.event_seq,
            token: self.lease.token,
            attempt: self.attempt,
            version: self.version,
            verdict: self.verdict,
            retry_in_ms: self.retry_in.as_millis() as i64,
            age_ms: milliseconds(now - self.began_at),
            duration_ms: milliseconds(self.ended_at - self.began_at),
            status: self.sent.status.map(|status| status as i16),
            error: self.sent.error.map(str::to_owned),
            response: self.sent.text.clone(),
        }
    }
}
