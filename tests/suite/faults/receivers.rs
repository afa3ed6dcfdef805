//! Eight destinations: steady, flaky, slow and dead; one with a rate limit, one that always refuses some messages,
//! one behind a balancer that stalls its open connections, and a quick one for the events that commit late.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use outboxd_tests::{App, Receiver, Reply, json, text};
use rand::prelude::*;

use super::neighbours::LATE_EVENT;
use super::shoppers::WITH_HELD_KEY;

const ALL: &[&str] = &["order.created", "order.confirmed", "order.fulfilled", "order.cancelled"];
/// Long enough that most faults catch a request under way.
const STEADY_ANSWER_MS: u64 = 100;
/// For those that leave requests unanswered.
const SHORT_TIMEOUT_MS: u64 = 2000;
/// For a request that another worker has taken over: it is still open when the first worker comes back.
const SLOWEST_ANSWER_MS: u64 = 5500;
const LIMIT_A_SECOND: u32 = 15;
const STALLS_EVERY: Duration = Duration::from_secs(7);

pub struct Destination {
    pub name: &'static str,
    pub id: String,
    pub receiver: Receiver,
    pub event_types: &'static [&'static str],
    /// The most seconds for which a request stays open, if its sender is running.
    pub longest_request: f64,
    pub timeout: f64,
}

pub struct Receivers {
    pub steady: Destination,
    pub flaky: Destination,
    slow: Destination,
    dead: Destination,
    limited: Destination,
    picky: Destination,
    stalling: Destination,
    ledger: Destination,
}

impl Receivers {
    pub async fn start(app: &App, seed: u64) -> Self {
        let create = async |name, event_types, longest_ms: u64, max_attempts: u32| {
            let receiver = Receiver::start().await;
            let timeout_ms = if longest_ms == SHORT_TIMEOUT_MS { longest_ms } else { 15_000 };
            let settings = json!({
                "name": name, "event_types": event_types, "max_in_flight": 100,
                "timeout_ms": timeout_ms,
                "retry": {"max_attempts": max_attempts, "first_delay_ms": 50, "max_delay_ms": 500},
            });
            let id = text(&app.webhook(&receiver, settings).await["id"]).to_owned();
            Destination {
                name,
                id,
                receiver,
                event_types,
                longest_request: longest_ms as f64 / 1000.0,
                timeout: timeout_ms as f64 / 1000.0,
            }
        };
        let receivers = Self {
            steady: create("steady", ALL, STEADY_ANSWER_MS, 100).await,
            flaky: create("flaky", ALL, SHORT_TIMEOUT_MS, 2).await,
            slow: create("slow", &ALL[3..], SLOWEST_ANSWER_MS, 100).await,
            dead: create("dead", &ALL[2..3], SHORT_TIMEOUT_MS, 100).await,
            limited: create("limited", &ALL[1..2], STEADY_ANSWER_MS, 1).await,
            picky: create("picky", &ALL[..1], STEADY_ANSWER_MS, 2).await,
            stalling: create("stalling", &ALL[3..], SHORT_TIMEOUT_MS, 8).await,
            ledger: create("ledger", &[LATE_EVENT], STEADY_ANSWER_MS, 100).await,
        };

        let held = format!("shopper-{WITH_HELD_KEY}-");
        receivers
            .steady
            .receiver
            .script(move |request| steadily(if request.body.contains(&held) { 500 } else { 200 }));
        let mut random = StdRng::seed_from_u64(seed);
        receivers.flaky.receiver.script(move |_| match random.random_range(0..200) {
            0 => Reply::hang(),
            1..4 => Reply::hang_up(),
            4..20 => Reply::status(503),
            _ => Reply::ok().delay(Duration::from_millis(random.random_range(0..30))),
        });
        let mut random = StdRng::seed_from_u64(seed);
        let mut last_seen = HashMap::new();
        receivers.slow.receiver.script(move |request| {
            let earlier = last_seen.insert(request.id().to_owned(), request.at);
            let taken_over = earlier.is_some_and(|at| (request.at - at).as_secs() >= 7);
            let delay = Duration::from_millis(if taken_over {
                SLOWEST_ANSWER_MS
            } else {
                random.random_range(1000..2000)
            });
            Reply::status(if random.random_bool(0.4) { 500 } else { 200 }).delay(delay)
        });
        receivers.dead.receiver.always(Reply::hang());
        let (mut second, mut taken) = (Instant::now(), 0);
        receivers.limited.receiver.script(move |request| {
            if (request.at - second).as_secs() >= 1 {
                (second, taken) = (request.at, 0);
            }
            taken += 1;
            if taken <= LIMIT_A_SECOND {
                Reply::ok()
            } else {
                Reply::status(429).header("Retry-After", "1")
            }
        });
        receivers
            .picky
            .receiver
            .script(|request| Reply::status(if is_bad(&request.body) { 400 } else { 200 }));
        let (mut stalled_at, mut stalled, mut opened) = (Instant::now(), 0, 0);
        receivers.stalling.receiver.script(move |request| {
            opened = opened.max(request.connection + 1);
            if request.at - stalled_at > STALLS_EVERY {
                (stalled_at, stalled) = (request.at, opened);
            }
            if request.connection < stalled { Reply::hang() } else { Reply::ok() }
        });
        let mut random = StdRng::seed_from_u64(seed);
        receivers.ledger.receiver.script(move |_| {
            Reply::status(if random.random_bool(0.01) { 500 } else { 200 })
                .delay(Duration::from_millis(3))
        });
        receivers
    }

    /// Whether the receiver's answers are reason enough for this delivery to be `failed`.
    pub fn may_fail(&self, destination: &str, data: &str) -> bool {
        [self.flaky.name, self.dead.name].contains(&destination)
            || (destination == self.picky.name && is_bad(data))
    }

    pub fn all(&self) -> [&Destination; 8] {
        [
            &self.steady,
            &self.flaky,
            &self.slow,
            &self.dead,
            &self.limited,
            &self.picky,
            &self.stalling,
            &self.ledger,
        ]
    }

    pub fn release_held_key(&self) {
        self.steady.receiver.always(steadily(200));
    }

    pub fn heal(&self) {
        self.all().iter().for_each(|destination| destination.receiver.always(Reply::ok()));
    }
}

/// The orders of one shopper in ten.
fn is_bad(order: &str) -> bool {
    order
        .split_once("shopper-")
        .and_then(|(_, rest)| rest.split('-').next())
        .is_some_and(|number| number.ends_with('7'))
}

fn steadily(status: u16) -> Reply {
    Reply::status(status).delay(Duration::from_millis(STEADY_ANSWER_MS))
}
