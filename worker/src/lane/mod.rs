//! A lane serves one destination. It has its own leases, limits and pace, so that no destination waits
//! for another. It talks to the database in exchanges, each of which records, renews and claims (see
//! `queue::exchange`). Sending goes on meanwhile.

mod courier;
mod crowd;
mod holdings;
mod pace;
mod suspects;

use std::rc::Rc;
use std::time::Duration;

use outboxd_outbox::destinations::{Health, Outlet};
use outboxd_outbox::{Verdict, queue};
use outboxd_shared::Result;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use self::courier::Courier;
use self::crowd::Crowd;
use self::holdings::Holdings;
use self::pace::Pace;
use self::suspects::Suspects;
use crate::context::Context;
use crate::trouble::Trouble;

/// Outcomes wait this long for others to share their commit.
const RECORD_WITHIN: Duration = Duration::from_millis(10);
/// A lane that holds anything has an exchange at least this often, to renew leases and notice changes.
const CHECK_IN_EVERY: Duration = Duration::from_secs(1);
/// See `Lane::wake_gap`.
const WHEN_RATE_LIMITED: Duration = Duration::from_millis(100);
const WHEN_UNHEALTHY: Duration = Duration::from_millis(250);
const AFTER_FAILURE: Duration = Duration::from_millis(250);
/// An idle lane ends after this long, which closes the connections that its sender has kept.
const END_AFTER_IDLE: Duration = Duration::from_secs(60);

struct Lane {
    context: Rc<Context>,
    destination: i32,
    holdings: Holdings,
    pace: Pace,
    health: Health,
    /// The most attempts a second, as the last exchange gave it.
    rate: Option<f64>,
    suspects: Suspects,
    /// When there may be something to claim.
    claimable_at: Option<Instant>,
    /// A poll or the doorbell has named this destination since the last exchange began.
    woken: bool,
    exchanged_at: Instant,
    /// After a failed exchange, the next waits until this.
    not_before: Instant,
}

pub async fn run(context: Rc<Context>, destination: i32, wake: Rc<Notify>) {
    let mut trouble = Trouble::new(format!("the queue of destination {destination}"));
    let crowd = Crowd::join(&context.busy_lanes, context.sockets);
    // If this fails, the next poll starts the lane again.
    let Some(courier) = trouble.watch(load(&context, destination).await) else { return };
    let now = Instant::now();
    let mut lane = Lane {
        holdings: Holdings::new(courier, crowd),
        suspects: Suspects::new(context.turn_for_a_suspect.clone()),
        rate: None,
        context,
        destination,
        pace: Pace::new(now),
        health: Health::Healthy,
        claimable_at: Some(now),
        woken: true,
        exchanged_at: now,
        not_before: now,
    };
    while lane.work_until_exchange(&wake).await {
        if trouble.watch(lane.exchange().await).is_none() {
            lane.not_before = Instant::now() + AFTER_FAILURE;
            if lane.context.shutdown.is_cancelled() && lane.holdings.have_lapsed() {
                return;
            }
        }
    }
}

async fn load(context: &Context, destination: i32) -> Result<Courier> {
    Outlet::load(&context.db, &context.kinds, destination).await.map(Courier::new)
}

impl Lane {
    /// Sends until it is time for an exchange. Returns false when the lane has nothing left to do.
    async fn work_until_exchange(&mut self, wake: &Notify) -> bool {
        let shutdown = self.context.shutdown.clone();
        let (mut woken, mut stopped) =
            (std::pin::pin!(wake.notified()), std::pin::pin!(shutdown.cancelled()));
        let mut timer = std::pin::pin!(sleep_until(self.exchanged_at + END_AFTER_IDLE));
        loop {
            let (now, stopping) = (Instant::now(), shutdown.is_cancelled());
            if stopping {
                self.holdings.release_waiting();
                (self.claimable_at, self.woken) = (None, false);
            }
            let next = self.next_exchange(now).map(|next| next.max(self.not_before));
            let until =
                next.unwrap_or(if stopping { now } else { self.exchanged_at + END_AFTER_IDLE });
            if until <= now {
                return next.is_some();
            }
            self.holdings.set_claiming(false);
            if timer.deadline() != until {
                timer.as_mut().reset(until);
            }
            tokio::select! {
                biased;
                () = self.holdings.progress() => {}
                () = &mut woken, if !self.woken && !stopping => self.woken = true,
                () = &mut stopped, if !stopping => {}
                () = &mut timer => {}
            }
        }
    }

    /// The earliest time at which the lane has a reason to talk to the database, if it has any.
    fn next_exchange(&self, now: Instant) -> Option<Instant> {
        let holdings = &self.holdings;
        // Claiming waits until half of the read-ahead is used up, so that claims are few and large.
        let half_read_ahead = self.pace.read_ahead(now) / 2;
        let has_room = self.room(now) > half_read_ahead && holdings.waiting() <= half_read_ahead;

        let to_give_back = holdings.has_released().then_some(now);
        let to_follow_a_wake_up = self.woken.then(|| self.exchanged_at + self.wake_gap(has_room));
        let to_claim = self.claimable_at.filter(|_| has_room);
        let to_record = holdings
            .unrecorded_since()
            .map(|since| if holdings.is_empty() { now } else { since + RECORD_WITHIN });
        let to_renew = (!holdings.is_empty()).then_some(self.exchanged_at + CHECK_IN_EVERY);
        [to_give_back, to_follow_a_wake_up, to_claim, to_record, to_renew]
            .into_iter()
            .flatten()
            .min()
    }

    /// How soon after one exchange a wake-up may cause another. Under traffic they come hundreds of times
    /// a second, and a lane that cannot act on them would take the connections from those that can.
    fn wake_gap(&self, has_room: bool) -> Duration {
        if !has_room {
            CHECK_IN_EVERY
        } else if self.health != Health::Healthy {
            WHEN_UNHEALTHY
        } else if self.rate.is_some() {
            WHEN_RATE_LIMITED
        } else {
            Duration::ZERO
        }
    }

    /// How many more deliveries the lane should hold.
    fn room(&self, now: Instant) -> usize {
        if self.context.shutdown.is_cancelled()
            || !self.holdings.outlet().kind.is_set_up()
            || self.holdings.spare_bytes() == 0
        {
            return 0;
        }
        (self.holdings.most_in_flight() + self.pace.read_ahead(now))
            .saturating_sub(self.holdings.len())
    }

    async fn exchange(&mut self) -> Result<()> {
        let began = Instant::now();
        self.woken = false;
        self.holdings.set_claiming(true);
        let mut report = self.holdings.report(began);
        // With a rate limit the pace stays at zero, so that nothing is claimed ahead: the queue hands out
        // times to send at, and a claim that waited in memory would miss its time.
        let delivered =
            report.attempts.iter().filter(|attempt| attempt.outcome.verdict == Verdict::Delivered);
        self.pace.observe(if self.rate.is_some() { 0 } else { delivered.count() }, began);
        report.takes_a_suspect = self.suspects.take_turn(began);
        report.wanted = self.room(began).min(pace::LARGEST_CLAIM);

        let exchange = queue::exchange(&self.context.db, self.destination, &report);
        let assignment = match self.holdings.during(exchange).await {
            Ok(assignment) => assignment,
            Err(error) => {
                self.holdings.take_back(report);
                self.suspects.end_unused_turn();
                return Err(error);
            }
        };
        self.exchanged_at = Instant::now();
        self.holdings.confirm(&report, began, assignment.renewed);
        // If the lane asked for nothing, the queue did not look for work, so there may be some now.
        let next = assignment.next_in.map(|wait| self.exchanged_at + wait);
        self.claimable_at = if report.wanted == 0 { Some(self.exchanged_at) } else { next };
        let for_a_suspect = self.suspects.follow(&assignment, &self.holdings, self.exchanged_at);
        self.claimable_at = self.claimable_at.into_iter().chain(for_a_suspect).min();
        let has_slowed = assignment.rate.is_some() && self.rate.is_none();
        (self.health, self.rate) = (assignment.health, assignment.rate);
        if has_slowed {
            self.pace = Pace::new(began);
        }
        if has_slowed || self.health != Health::Healthy {
            self.holdings.release_waiting();
        }
        if assignment.version != self.holdings.outlet().version {
            // Nothing more is sent under the old settings.
            self.holdings.release_waiting();
            match self.holdings.during(load(&self.context, self.destination)).await {
                Ok(courier) => self.holdings.set_courier(courier),
                Err(error) => {
                    self.holdings.release(assignment.claims);
                    return Err(error);
                }
            }
        }
        self.holdings.add(assignment.claims, self.exchanged_at + assignment.start_in, self.rate);
        Ok(())
    }
}
